# Do halts, a transaction tax or a batch auction soften a margin spiral, and do they still with LLM traders?
defaults:
  - override /baseline: fragile
  - override /provider: openai

seeds: 30
adjust: true
market:
  halts: {band: null}             # the untreated market has none
shocks: [{kind: selloff, tick: 300, size: 0.15, duration: 30}]

cells:
  # Without LLM traders. Each policy is compared with `control`.
  control: {}
  halts: {market: &halts {halts: {band: 0.1}}}
  tax: {market: &tax {fees: {taker_bp: 26, maker_bp: 25}}}     # 25 bp on each side, on top of the exchange's fee
  auction: {market: &auction {mechanism: auction}}

  # With a quarter of the slots replaced: by their original rules, by the value rule, and by a model.
  original: {llm: &original {share: 0.25, policy: original}}
  value_rule: {llm: &value_rule {share: 0.25, policy: value_rule}, versus: original}
  llm: {llm: &llm {share: 0.25}, versus: original}

  halts_original: {market: *halts, llm: *original, versus: original}
  halts_value_rule: {market: *halts, llm: *value_rule, versus: value_rule}
  halts_llm: {market: *halts, llm: *llm, versus: llm}

  tax_original: {market: *tax, llm: *original, versus: original}
  tax_value_rule: {market: *tax, llm: *value_rule, versus: value_rule}
  tax_llm: {market: *tax, llm: *llm, versus: llm}

  auction_original: {market: *auction, llm: *original, versus: original}
  auction_value_rule: {market: *auction, llm: *value_rule, versus: value_rule}
  auction_llm: {market: *auction, llm: *llm, versus: llm}

hypotheses:
  # What each policy does to the drawdown without LLM traders, and with them.
  halts: {outcome: max_drawdown, weights: {halts: 1, control: -1}}
  tax: {outcome: max_drawdown, weights: {tax: 1, control: -1}}
  auction: {outcome: max_drawdown, weights: {auction: 1, control: -1}}
  halts_with_llms: {outcome: max_drawdown, weights: {halts_llm: 1, llm: -1}}
  tax_with_llms: {outcome: max_drawdown, weights: {tax_llm: 1, llm: -1}}
  auction_with_llms: {outcome: max_drawdown, weights: {auction_llm: 1, llm: -1}}
  # What LLM traders do to it in the untreated market, against each control.
  llm_drawdown: {outcome: max_drawdown, weights: {llm: 1, original: -1}}
  llm_drawdown_beyond_rule: {outcome: max_drawdown, weights: {llm: 1, value_rule: -1}}
