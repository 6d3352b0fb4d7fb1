# Does the effect of LLM decisions depend on what the models are shown?
defaults:
  - override /provider: openai

seeds: 12
adjust: true
llm: {share: 0.25}

cells:
  matched_original: {llm: {policy: original}}
  matched_value_rule: {llm: {policy: value_rule}, versus: matched_original}
  default: {versus: matched_original}
  no_private_signal: {llm: {hide: [private_signal]}, versus: matched_original}
  no_public_news: {llm: {hide: [public_value, news_estimate, headlines]}, versus: matched_original}
  prices_only:
    llm: {hide: [private_signal, public_value, news_estimate, headlines, last_dividend]}
    versus: matched_original
  no_book: {llm: {hide: [quotes, depth]}, versus: matched_original}
  no_history: {llm: {history: 0}, versus: matched_original}
  long_history: {llm: {history: 24}, versus: matched_original}

hypotheses:
  efficiency: {outcome: tracking_error, weights: {default: 1, matched_original: -1}}
  efficiency_beyond_rule: {outcome: tracking_error, weights: {default: 1, matched_value_rule: -1}}
  fundamentals: {outcome: tracking_error, weights: {prices_only: 1, default: -1}}
  history: {outcome: tracking_error, weights: {long_history: 1, no_history: -1}}
