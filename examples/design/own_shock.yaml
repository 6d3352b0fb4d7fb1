# A shock of one's own, from fire_sale.py.
market: {ticks: 200, warmup: 40}
seeds: 6

cells:
  control: {}
  sale:
    shocks:
      - {_target_: fire_sale.fund_dumps, tick: 100, duration: 40, size: 0.25, options: {makers_away_ticks: 2}}

hypotheses:
  drawdown: {outcome: max_drawdown, weights: {sale: 1, control: -1}}
