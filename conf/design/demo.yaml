# A dose-response study with the mock provider. Free, and no evidence about LLMs.
seeds: 8
cells:
  control: {}
  dose_010: {llm: {share: 0.10}}
  dose_025: {llm: {share: 0.25}}
  dose_050: {llm: {share: 0.50}}
  matched_original: {llm: {share: 0.25, policy: original}}

hypotheses:
  replacement: {outcome: volatility_bp, weights: {dose_050: 1, control: -1}}
  decisions: {outcome: tracking_error, weights: {dose_025: 1, matched_original: -1}}
