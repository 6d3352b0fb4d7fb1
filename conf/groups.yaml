# The options that a design or the command line can choose others in place of.
defaults:
  - baseline: default
  - provider: mock
  - prompt: default
  - _self_
