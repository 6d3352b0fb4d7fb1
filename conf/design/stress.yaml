# Leverage by shock in the fragile market. `control` has no leverage and no shock. Free.
defaults:
  - override /baseline: fragile

seeds: 20

factors:
  population.types.leveraged.leverage: {cap_1: 1, cap_3: 3, cap_5: 5}
  shocks:
    calm: []
    selloff: [{kind: selloff, tick: 300, size: 0.15, duration: 30}]
    value: [{kind: value, tick: 300, size: -0.1}]
    liquidity: [{kind: liquidity, tick: 300, size: 1.0}]
