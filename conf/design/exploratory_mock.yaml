# A rehearsal of an LLM study with the mock provider. Free, and no evidence about LLMs.
seeds: 3

cells:
  control: {}

  dose_005: {llm: {share: 0.05}}
  dose_010: {llm: {share: 0.10}}
  dose_025: {llm: {share: 0.25}}
  dose_050: {llm: {share: 0.50}}

  matched_inactive: {llm: {share: 0.25, policy: inactive}}
  matched_original: {llm: {share: 0.25, policy: original}}
  matched_value_rule: {llm: {share: 0.25, policy: value_rule}}

  herd: {llm: {share: 0.25}, provider: {herd_bias: 0.02}, versus: dose_025}
  frequent: {llm: {share: 0.25, every: 10}, versus: dose_025}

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
