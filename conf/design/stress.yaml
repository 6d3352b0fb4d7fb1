# Leverage by shock in the fragile market. `control` has no leverage and no shock. Free.
defaults:
  - override /baseline: fragile

seeds: 20

factors:
  population.types.leveraged.leverage: {cap_01: 1, cap_02: 2, cap_04: 4}
  shocks:
    calm: []
    selloff: [{kind: selloff, tick: 300, size: 0.15, duration: 30}]
    value: [{kind: value, tick: 300, size: -0.1}]
    liquidity: [{kind: liquidity, tick: 300, size: 1.0}]

hypotheses:
  leverage: {outcome: max_drawdown, weights: {cap_04-selloff: 1, cap_01-selloff: -1}}
  # What a selloff adds with leverage, less what it adds without.
  amplification: {outcome: max_drawdown, weights: {cap_04-selloff: 1, cap_04-calm: -1, cap_01-selloff: -1, control: 1}}
