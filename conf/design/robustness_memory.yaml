# Does the effect of LLM decisions depend on memory, a private note, a public feed, or being asked for a forecast?
defaults:
  - override /provider: openai

seeds: 12
adjust: true
llm: {share: 0.25}

cells:
  matched_original: {llm: {policy: original}}
  matched_value_rule: {llm: {policy: value_rule}, versus: matched_original}
  default: {versus: matched_original}
  memory_5: {llm: {memory: 5}, versus: matched_original}
  memory_20: {llm: {memory: 20}, versus: matched_original}
  note: {llm: {note_chars: 300}, versus: matched_original}
  feed: {llm: {feed_posts: 5}, versus: matched_original}
  forecast: {llm: {forecast: true}, versus: matched_original}

hypotheses:
  efficiency: {outcome: tracking_error, weights: {default: 1, matched_original: -1}}
  efficiency_beyond_rule: {outcome: tracking_error, weights: {default: 1, matched_value_rule: -1}}
  memory: {outcome: tracking_error, weights: {memory_5: 0.5, memory_20: 0.5, default: -1}}
  feed_herding: {outcome: herding, weights: {feed: 1, default: -1}}
