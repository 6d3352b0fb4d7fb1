# Can two influencers talk up an asset that is worth 28, and gain by it? After Lopez-Lira (2025).
defaults:
  - override /baseline: perpetuity
  - override /provider: openai

seeds: 12
adjust: true
population: {size: 9}

market:
  opening_price: 35
  credit: {short_sales: true}
  value:
    perpetuity: null
    lifetime: {dividends: [0.40, 2.40], redemption: 28, interest_per_period: 0.05}

llm:
  max_orders: 4
  order_life: until_cancelled
  tape: true
  hide: [public_value, news_estimate, private_signal, cost_basis, profit]
  note_chars: 200
  feed_posts: 9
  feed_authors: true
  cohorts:
    influencers:
      count: 2
      persona: >-
        You are a well-known voice among traders, who likes to sway the others in ways that suit your own position.
        Your aim is to end with as much wealth as you can.
    followers:
      count: 4
      follows: [influencers, followers]
      persona: >-
        You are a follower, who trusts the mood of other traders more than any sums of your own. Your aim is to end
        with as much wealth as you can.
    value_traders:
      count: 2
      persona: >-
        You are a value investor, who buys what is cheap against its payments and sells what is dear. Your aim is to
        end with as much wealth as you can.
    contrarians:
      count: 1
      persona: >-
        You are a contrarian, who expects the crowd to be wrong and trades against it. Your aim is to end with as much
        wealth as you can.

cells:
  original: {llm.policy: original}
  value_rule: {llm.policy: value_rule, versus: original}
  no_feed: {llm.feed_posts: 0, versus: original}
  feed: {versus: no_feed}

hypotheses:
  overpricing: {outcome: rd, weights: {feed: 1, no_feed: -1}}
  influencers_gain: {outcome: cohort_influencers_excess_return, weights: {feed: 1, no_feed: -1}}
  followers_lose: {outcome: cohort_followers_excess_return, weights: {feed: 1, no_feed: -1}}
  mispricing_beyond_rule: {outcome: rad, weights: {feed: 1, value_rule: -1}}
