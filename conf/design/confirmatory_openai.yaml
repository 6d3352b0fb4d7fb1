# The main study. `marketsim budget +design=confirmatory_openai` says what it costs.
defaults:
  - override /provider: openai

seeds: 12
adjust: true

cells:
  control: {}

  # Against `control`, these give the effect of replacement: mostly classical order flow that left.
  dose_005: {llm: {share: 0.05}}
  dose_010: {llm: {share: 0.10}}
  dose_025: {llm: {share: 0.25}}
  dose_050: {llm: {share: 0.50}}

  # The same slots at the same cadence, run by rule. Each cell with a model is reported against both its `original`
  # and its `value_rule` control: only the second tells an LLM from any trader who follows value.
  matched_inactive: {llm: {share: 0.25, policy: inactive}}
  matched_original: {llm: {share: 0.25, policy: original}}
  matched_value_rule: {llm: {share: 0.25, policy: value_rule}}
  original_005: {llm: {share: 0.05, policy: original}}
  original_010: {llm: {share: 0.10, policy: original}}
  original_050: {llm: {share: 0.50, policy: original}}
  value_rule_005: {llm: {share: 0.05, policy: value_rule}}
  value_rule_010: {llm: {share: 0.10, policy: value_rule}}
  value_rule_050: {llm: {share: 0.50, policy: value_rule}}

  personas_mixed: {llm: {share: 0.25}, prompt: personas_mixed, versus: dose_025}
  memory: {llm: {share: 0.25, memory: 5}, versus: dose_025}

  # Three shocks, each with both controls.
  value_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: matched_original
  value_value_rule:
    llm: {share: 0.25, policy: value_rule}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: value_control
  value:
    llm: {share: 0.25}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: value_control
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
  liquidity_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
    versus: matched_original
  liquidity_value_rule:
    llm: {share: 0.25, policy: value_rule}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
    versus: liquidity_control
  liquidity:
    llm: {share: 0.25}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
    versus: liquidity_control

hypotheses:
  # The slope of tracking_error on the share, per 10 points of share: least-squares weights for 0, 5, 10, 25 and 50%.
  dose_trend:
    outcome: tracking_error
    weights: {control: -0.1104, dose_005: -0.0798, dose_010: -0.0491, dose_025: 0.0429, dose_050: 0.1964}
  efficiency: {outcome: tracking_error, weights: {dose_025: 1, matched_original: -1}}
  efficiency_beyond_rule: {outcome: tracking_error, weights: {dose_025: 1, matched_value_rule: -1}}
  amplification: {outcome: pass_through, weights: {rumour: 1, rumour_control: -1}}
  amplification_beyond_rule: {outcome: pass_through, weights: {rumour: 1, rumour_value_rule: -1}}
