# Does the effect of LLM decisions survive other wordings, a neutral frame, other price levels and personas?
defaults:
  - override /provider: openai

seeds: 12
adjust: true
llm: {share: 0.25}

cells:
  matched_original: {llm: {policy: original}}
  matched_value_rule: {llm: {policy: value_rule}, versus: matched_original}
  default: {versus: matched_original}
  paraphrase_1: {prompt: paraphrase_1, versus: matched_original}
  paraphrase_2: {prompt: paraphrase_2, versus: matched_original}
  paraphrase_3: {prompt: paraphrase_3, versus: matched_original}
  neutral: {prompt: neutral, versus: matched_original}
  rescaled: {prompt: rescaled, versus: matched_original}
  personas_mixed: {prompt: personas_mixed, versus: matched_original}

hypotheses:
  # The mean effect over four wordings of the same facts.
  across_wordings:
    outcome: tracking_error
    weights: {default: 0.25, paraphrase_1: 0.25, paraphrase_2: 0.25, paraphrase_3: 0.25, matched_original: -1}
  across_wordings_beyond_rule:
    outcome: tracking_error
    weights: {default: 0.25, paraphrase_1: 0.25, paraphrase_2: 0.25, paraphrase_3: 0.25, matched_value_rule: -1}
  framing: {outcome: tracking_error, weights: {neutral: 1, default: -1}}
  price_level: {outcome: tracking_error, weights: {rescaled: 1, default: -1}}
