# An outcome of one's own, from large_trades.py, tested like any other.
market: {ticks: 200, warmup: 40}
seeds: 6

outcomes:
  large_trade_share: {_target_: large_trades.share_of_volume, options: {at_least_lots: 15}}

cells:
  control: {}
  auction: {market: {mechanism: auction}}

hypotheses:
  trade_size: {outcome: large_trade_share, weights: {auction: 1, control: -1}}
