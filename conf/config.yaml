# The lowest layer of settings. docs/configuration.md explains every key.
defaults:
  - _self_
  - baseline: default
  - provider: mock
  - prompt: default

outcomes: {}

name: null
first_seed: 101
only: null
hypotheses: {}
alpha: 0.05
adjust: false
extends: null
targets: {}

twins:
  redraws: 4
  free_seeds: 32
  fitting_seeds: 150

output:
  events: false
  frames: true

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
