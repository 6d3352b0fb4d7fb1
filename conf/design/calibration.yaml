# Ranks 36 populations by the ranges required of the baseline, in results/calibration/. Free.
# The first value of each factor is the default baseline's, so `control` is that baseline.
seeds: 10
first_seed: 1             # tuning stays off the seeds of the studies

factors:
  population.types.fundamentalist.lots_per_percent: [20, 10, 40]
  population.types:       # trend followers, 60% without leverage and 40% with, take the place of noise traders
    followers_010: {trend: {share: 0.06}, leveraged: {share: 0.04}, noise: {share: 0.50}}
    followers_015: {trend: {share: 0.09}, leveraged: {share: 0.06}, noise: {share: 0.45}}
    followers_025: {trend: {share: 0.15}, leveraged: {share: 0.10}, noise: {share: 0.35}}
  population.types.noise.market_probability: [0.6, 0.3]
  population.types.market_maker.quote_lots: [20, 10]

targets:
  acf1: {low: -0.08, high: 0.08}
  vr5: {low: 0.75, high: 1.35}
  excess_kurtosis: {low: 3}
  abs_acf_sum10: {low: 0.8}
  volatility_bp: {low: 10, high: 30}
  quoted_spread_bp: {low: 10, high: 30}
  tracking_error: {low: 0.003, high: 0.015}
  bubbles: {high: 0.1}
  orders: {low: 11000, high: 17000}
  trades: {low: 7000, high: 14000}
