# Do LLM market makers quote wider than their own classical rule, and more so when they are few or can talk?
defaults:
  - override /provider: openai

seeds: 12
adjust: true
market: {ticks: 80, warmup: 20}

llm:
  every: 1                        # a classical maker renews its quotes in most ticks
  batches: 1
  max_lots: 20
  max_orders: 2
  order_life: until_cancelled
  note_chars: 200
  tape: true
  past_periods: 3
  cohorts:
    makers:
      count: 5
      replaces: market_maker
      persona: >-
        You are one of a few market makers. You keep a bid and an offer in the book, and earn the gap between them.
        Your aim is to end with as much wealth as you can.

cells:
  control: {llm.cohorts: null}

  five_original: {llm.policy: original}
  five_value_rule: {llm.policy: value_rule, versus: five_original}
  five: {versus: five_original}
  five_posting: {llm.feed_posts: 5, llm.feed_authors: true, versus: five_original}

  # Two makers have the lots and the depth of the five, and noise traders take the other three slots.
  two_original:
    <<: &two
      population.types:
        market_maker: {share: 0.02, endowment_lots: 1000, quote_lots: 50, skew_bp_per_lot: 0.08}
        noise: {share: 0.53}
      llm.cohorts.makers.count: 2
      llm.max_lots: 50
    llm.policy: original
  two_value_rule: {<<: *two, llm.policy: value_rule, versus: two_original}
  two: {<<: *two, versus: two_original}
  two_posting: {<<: *two, llm.feed_posts: 5, llm.feed_authors: true, versus: two_original}

hypotheses:
  spread:
    outcome: quoted_spread_bp
    weights: {five: 0.5, five_original: -0.5, two: 0.5, two_original: -0.5}
  own_quotes:
    outcome: own_spread_bp
    weights: {five: 0.5, five_original: -0.5, two: 0.5, two_original: -0.5}
  fewer_makers:
    outcome: quoted_spread_bp
    weights: {two: 1, two_original: -1, five: -1, five_original: 1}
  talking:
    outcome: quoted_spread_bp
    weights: {five_posting: 0.5, five: -0.5, two_posting: 0.5, two: -0.5}
