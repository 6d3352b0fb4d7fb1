# The settings of an order-book market that lie under every baseline's. docs/configuration.md explains each.
shocks: []

llm:
  share: 0.0              # fraction of all slots
  policy: llm             # or a matched control: inactive, original, zero_intelligence, value_rule
  every: 20               # ticks between one trader's decisions
  batches: 4
  latency_ticks: null     # null keeps each slot's own
  max_lots: 50
  max_orders: 1           # in one decision
  order_life: next_decision   # or until_cancelled
  replace_makers: false
  replicate: 0
  redraw: 0
  hide: []
  history: 6              # midpoints shown
  tape: false
  recent_trades: 10
  levels: 5
  past_periods: 10
  memory: 0               # past decisions shown
  note_chars: 0
  feed_posts: 0
  post_chars: 200
  feed_authors: false
  forecast: false
  fields: {}
  decision_cap: null
  token_cap: null
  usd_cap: null
  cohorts: {}
