# The cells and seeds of pilot_openai, answered by Claude.
defaults:
  - pilot_openai
  - _self_

provider: anthropic
