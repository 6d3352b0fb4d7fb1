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
  value:
    llm: {share: 0.25}
    shocks: [{kind: value, tick: 300, size: 0.1}]
    versus: value_control
  rumour_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
  rumour:
    llm: {share: 0.25}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour_control
  liquidity_control:
    llm: {share: 0.25, policy: original}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
  liquidity:
    llm: {share: 0.25}
    shocks: [{kind: liquidity, tick: 300, size: 1.0}]
    versus: liquidity_control
