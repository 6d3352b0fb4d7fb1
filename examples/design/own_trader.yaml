# Breakout traders, from breakout.py, take a tenth of the market from the noise traders.
market: {ticks: 200, warmup: 40}
seeds: 6

cells:
  control: {}
  with_breakout:
    population:
      types:
        noise: {share: 0.4}
        breakout: {_target_: breakout.Breakout, share: 0.1, activity: 0.3, window_ticks: 20}

hypotheses:
  volatility: {outcome: volatility_bp, weights: {with_breakout: 1, control: -1}}
