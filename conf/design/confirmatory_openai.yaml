# The main study. `marketsim budget +design=confirmatory_openai` says what it costs.
defaults:
  - override /provider: openai

seeds: 12

cells:
  control: {}

  # Against `control`, these give the effect of replacement: mostly classical order flow that left.
  dose_005: {llm: {share: 0.05}}
  dose_010: {llm: {share: 0.10}}
  dose_025: {llm: {share: 0.25}}
  dose_050: {llm: {share: 0.50}}

  # The same slots at the same cadence, run by rule.
  matched_inactive: {llm: {share: 0.25, policy: inactive}}
  matched_original: {llm: {share: 0.25, policy: original}}
  matched_value_rule: {llm: {share: 0.25, policy: value_rule}}

  personas_mixed: {llm: {share: 0.25}, prompt: personas_mixed, versus: dose_025}
  memory: {llm: {share: 0.25, memory: 5}, versus: dose_025}

  # Against their `original` controls, these give the effect of LLM decisions.
  value_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: matched_original
  value:
    llm: {share: 0.25}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: value_control
  rumour_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: matched_original
  rumour:
    llm: {share: 0.25}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour_control
  liquidity_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
    versus: matched_original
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
  amplification: {outcome: pass_through, weights: {rumour: 1, rumour_control: -1}}
