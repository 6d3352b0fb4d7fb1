# Do LLM traders amplify a false rumour? Classical traders, LLMs at 25% and their two controls, with a rumour up and down.
defaults:
  - override /provider: openai

seeds: 30
adjust: true

cells:
  classical_up: {shocks: &up [{kind: rumour, tick: 300, size: 0.1}]}
  classical_down: {shocks: &down [{kind: rumour, tick: 300, size: -0.1}], versus: classical_up}
  original_up: {llm: {share: 0.25, policy: original}, shocks: *up, versus: classical_up}
  original_down: {llm: {share: 0.25, policy: original}, shocks: *down, versus: classical_down}
  value_rule_up: {llm: {share: 0.25, policy: value_rule}, shocks: *up, versus: original_up}
  value_rule_down: {llm: {share: 0.25, policy: value_rule}, shocks: *down, versus: original_down}
  llm_up: {llm: {share: 0.25}, shocks: *up, versus: original_up}
  llm_down: {llm: {share: 0.25}, shocks: *down, versus: original_down}

hypotheses:
  amplification:
    outcome: pass_through
    weights: {llm_up: 0.5, llm_down: 0.5, original_up: -0.5, original_down: -0.5}
  amplification_beyond_rule:
    outcome: pass_through
    weights: {llm_up: 0.5, llm_down: 0.5, value_rule_up: -0.5, value_rule_down: -0.5}
  asymmetry:
    outcome: pass_through
    weights: {llm_down: 1, original_down: -1, llm_up: -1, original_up: 1}
  persistence:
    outcome: residual_pass_through
    weights: {llm_up: 0.5, llm_down: 0.5, original_up: -0.5, original_down: -0.5}
