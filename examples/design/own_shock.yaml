# A shock of one's own, from flash_crash.py.
market: {ticks: 200, warmup: 40}
seeds: 6

cells:
  control: {}
  crash:
    shocks:
      - {_target_: flash_crash.fund_dumps, tick: 100, duration: 10, size: 0.05, options: {makers_away_ticks: 8}}

hypotheses:
  drawdown: {outcome: max_drawdown, weights: {crash: 1, control: -1}}
