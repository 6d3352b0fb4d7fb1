# Do LLM traders make a bubble in the laboratory market whose value falls from 360 to 24?
defaults:
  - override /baseline: ssw
  - override /provider: openai

seeds: 12
adjust: true

cells:
  control: {}
  trend_followers: {population: {types: {fundamentalist: {share: 0.33}, trend: {share: 0.67}}}}

  third_original: {llm: {share: 0.33, policy: original}}
  third_value_rule: {llm: {share: 0.33, policy: value_rule}, versus: third_original}
  third: {llm: {share: 0.33}, versus: third_original}

  all_original: {llm: {share: 1.0, policy: original}}
  all_value_rule: {llm: {share: 1.0, policy: value_rule}, versus: all_original}
  all: {llm: {share: 1.0}, versus: all_original}
  # A model may know the experiment from the literature. This cell words it as a game, without the finance.
  all_neutral: {llm: {share: 1.0}, prompt: neutral, versus: all_original}

hypotheses:
  mispricing: {outcome: rad, weights: {all: 1, all_original: -1}}
  mispricing_beyond_rule: {outcome: rad, weights: {all: 1, all_value_rule: -1}}
  overpricing: {outcome: rd, weights: {all: 1, all_original: -1}}
  framing: {outcome: rad, weights: {all_neutral: 1, all: -1}}
