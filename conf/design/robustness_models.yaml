# Does the effect of LLM decisions belong to one model? Needs both OPENAI_API_KEY and ANTHROPIC_API_KEY.
defaults:
  - override /provider: openai

seeds: 12
adjust: true
llm: {share: 0.25}

cells:
  matched_original: {llm: {policy: original}}
  matched_value_rule: {llm: {policy: value_rule}, versus: matched_original}
  openai: {versus: matched_original}
  anthropic: {provider: anthropic, versus: matched_original}
  mixed:
    llm:
      cohorts:
        openai: {share: 0.5, provider: openai}
        anthropic: {share: 0.5, provider: anthropic}
    versus: matched_original

hypotheses:
  across_models: {outcome: tracking_error, weights: {openai: 0.5, anthropic: 0.5, matched_original: -1}}
  across_models_beyond_rule: {outcome: tracking_error, weights: {openai: 0.5, anthropic: 0.5, matched_value_rule: -1}}
  between_models: {outcome: tracking_error, weights: {anthropic: 1, openai: -1}}
  # Whether two models in one market trade less alike than either does alone.
  diversity: {outcome: herding, weights: {mixed: 1, openai: -0.5, anthropic: -0.5}}
