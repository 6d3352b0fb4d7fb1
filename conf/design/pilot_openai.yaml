# The cells that confirmatory_openai's main questions need, on seeds that it does not use.
defaults:
  - override /provider: openai

seeds: 6
first_seed: 1001

cells:
  control: {}
  dose_005: {llm: {share: 0.05}}
  dose_010: {llm: {share: 0.10}}
  dose_025: {llm: {share: 0.25}}
  dose_050: {llm: {share: 0.50}}
  matched_original: {llm: {share: 0.25, policy: original}}
  matched_value_rule: {llm: {share: 0.25, policy: value_rule}}
  original_005: {llm: {share: 0.05, policy: original}}
  original_010: {llm: {share: 0.10, policy: original}}
  original_050: {llm: {share: 0.50, policy: original}}
  value_rule_005: {llm: {share: 0.05, policy: value_rule}}
  value_rule_010: {llm: {share: 0.10, policy: value_rule}}
  value_rule_050: {llm: {share: 0.50, policy: value_rule}}
  rumour_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: matched_original
  rumour_value_rule:
    llm: {share: 0.25, policy: value_rule}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour_control
  rumour:
    llm: {share: 0.25}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour_control
