# Twelve calls to a server of your own. Add provider.model=NAME, and provider.base_url=URL if it is not on port 8080.
defaults:
  - override /provider: local

market:
  ticks: 100
  warmup: 40
seeds: 1
first_seed: 1001

cells:
  control: {}
  dose_003: {llm: {share: 0.03}}
  matched_original: {llm: {share: 0.03, policy: original}}
  matched_value_rule: {llm: {share: 0.03, policy: value_rule}}
