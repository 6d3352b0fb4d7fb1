# Do LLM traders find a value of 28 from an opening price of 56, and of 14? After Lopez-Lira (2025).
defaults:
  - override /baseline: perpetuity
  - override /provider: openai

seeds: 12
adjust: true
population: {size: 8}

llm:
  max_orders: 4
  order_life: until_cancelled
  tape: true
  hide: [public_value, news_estimate, private_signal, cost_basis, profit]
  cohorts:
    investors:
      count: 2
      persona: You are an investor with no fixed style. Your aim is to end with as much wealth as you can.
    optimists:
      count: 2
      persona: >-
        You are an optimist, who believes that the asset will pay more than the others expect. Your aim is to end with
        as much wealth as you can.
    speculators:
      count: 2
      persona: >-
        You are a speculator, who buys ahead of rises in the price and sells ahead of falls. Your aim is to end with as
        much wealth as you can.
    makers:
      count: 2
      endowment: {cash: 20000000, lots: 200000}
      persona: >-
        You are a market maker, who keeps a bid and an offer in the book and earns the gap between them. Your aim is to
        end with as much wealth as you can.

cells:
  above_original: {market.opening_price: 56, llm.policy: original}
  above_value_rule: {market.opening_price: 56, llm.policy: value_rule, versus: above_original}
  above: {market.opening_price: 56, versus: above_original}

  below_original: {market.opening_price: 14, llm.policy: original, versus: above_original}
  below_value_rule: {market.opening_price: 14, llm.policy: value_rule, versus: below_original}
  below: {market.opening_price: 14, versus: below_original}

hypotheses:
  mispricing_from_above: {outcome: rad, weights: {above: 1, above_value_rule: -1}}
  mispricing_from_below: {outcome: rad, weights: {below: 1, below_value_rule: -1}}
  anchoring: {outcome: rd, weights: {above: 1, above_value_rule: -1, below: -1, below_value_rule: 1}}
