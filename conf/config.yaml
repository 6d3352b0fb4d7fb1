# The lowest layer of settings. docs/configuration.md explains every key.
shocks: []
outcomes: {}

llm:
  share: 0.0              # fraction of all slots
  policy: llm             # or a matched control: inactive, original, zero_intelligence, value_rule
  every: 20               # ticks between one trader's decisions
  batches: 4
  latency_ticks: null     # null keeps each slot's own
  max_lots: 50
  replace_makers: false
  replicate: 0
  hide: []
  history: 6              # midpoints shown
  memory: 0               # past decisions shown
  note_chars: 0
  feed_posts: 0
  post_chars: 200
  forecast: false
  decision_cap: null
  token_cap: null
  usd_cap: null
  cohorts: {}

name: null
first_seed: 101
only: null
hypotheses: {}
alpha: 0.05
extends: null
targets: {}

output:
  events: false

gateway:
  ceiling_usd: 40         # for all launches on one results/ folder, together
  requests_per_minute: null
  tokens_per_minute: null
  concurrency: 64
  max_attempts: 10
  replay_only: false
  min_valid_rate: 0.5

ray:
  address: null
  workers: null           # null uses every core

tracking:
  uri: null
