# docs/configuration.md explains every key.
defaults:
  - _self_
  - baseline: default
  - provider: mock
  - prompt: default

shocks: []

llm:
  share: 0.0              # fraction of all slots
  policy: llm             # or a matched control: inactive, original, zero_intelligence, value_rule
  every: 20               # ticks between one trader's decisions
  batches: 4
  latency_ticks: null     # null keeps each slot's own
  max_lots: 50
  memory: 0               # past decisions shown
  replace_makers: false
  replicate: 0

name: null
seeds: 1
first_seed: 101
only: null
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
  workers: null           # null uses every core
