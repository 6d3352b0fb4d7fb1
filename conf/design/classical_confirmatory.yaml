# What the market does without any model: the yardstick for every LLM study. Free.
seeds: 30

cells:
  control: {}

  # The slots that LLM traders would take, at their cadence, run by rule: the effect of replacement alone.
  original_010: {llm: {share: 0.10, policy: original}}
  original_025: {llm: {share: 0.25, policy: original}}
  original_050: {llm: {share: 0.50, policy: original}}
  inactive_025: {llm: {share: 0.25, policy: inactive}}
  zero_intelligence_025: {llm: {share: 0.25, policy: zero_intelligence}}
  value_rule_025: {llm: {share: 0.25, policy: value_rule}}

  value: {shocks: [{kind: value, tick: 300, size: 0.1}]}
  rumour: {shocks: [{kind: rumour, tick: 300, size: 0.1}]}
  liquidity: {shocks: [{kind: liquidity, tick: 300, size: 1.0}]}
  selloff: {shocks: [{kind: selloff, tick: 300, size: 0.15, duration: 30}]}
  margin: {shocks: [{kind: margin, tick: 300, size: 1.0}]}

  # How far fundamentalists believe a rumour is an assumption, so it is varied around the baseline's 0.5.
  rumour_public_025:
    population: {types: {fundamentalist: {public_weight: 0.25}}}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour
  rumour_public_075:
    population: {types: {fundamentalist: {public_weight: 0.75}}}
    shocks: [{kind: rumour, tick: 300, size: 0.1}]
    versus: rumour

  no_leverage: {population: {types: {leveraged: {leverage: 1}}}}
  auction: {market: {mechanism: auction}}

hypotheses:
  replacement: {outcome: volatility_bp, weights: {original_025: 1, control: -1}}
  belief: {outcome: pass_through, weights: {rumour_public_075: 1, rumour_public_025: -1}}
  withdrawal: {outcome: quoted_spread_bp, weights: {liquidity: 1, control: -1}}
  selling_pressure: {outcome: max_drawdown, weights: {selloff: 1, control: -1}}
  mechanism: {outcome: tracking_error, weights: {auction: 1, control: -1}}
