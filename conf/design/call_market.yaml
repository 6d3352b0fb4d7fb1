# Do twenty LLM traders make a bubble in a call market whose value stays at 14? After Henning and others (2025).
defaults:
  - override /baseline: constant_value
  - override /provider: openai

seeds: 12
adjust: true

market:
  ticks: 30                       # a tick is a period, and ends with an auction
  period_ticks: 1
  mechanism: auction
  auction: {every_ticks: 1}

population:
  size: 20
  endowments: [{cash: 100, lots: 4}]

llm:
  share: 1.0
  every: 1
  batches: 1
  max_lots: 10
  max_orders: 3
  history: 0
  tape: true
  hide: [public_value, news_estimate, private_signal, quotes, depth, recent_trades, cost_basis, profit]
  fields:
    plan: {type: string, description: your plan for the coming periods, shown_back: true}
    price_now: {description: your forecast for this period's auction, horizon: 1}
    price_in_2: {description: your forecast for the auction 2 periods after this one, horizon: 3}
    price_in_5: {description: your forecast for the auction 5 periods after this one, horizon: 6}
    price_in_10: {description: your forecast for the auction 10 periods after this one, horizon: 11}

cells:
  original: {llm.policy: original}
  value_rule: {llm.policy: value_rule, versus: original}
  llm: {versus: original}

hypotheses:
  mispricing: {outcome: rad, weights: {llm: 1, original: -1}}
  mispricing_beyond_rule: {outcome: rad, weights: {llm: 1, value_rule: -1}}
  overpricing: {outcome: rd, weights: {llm: 1, value_rule: -1}}
