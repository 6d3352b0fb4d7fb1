# A market in which margin spirals, crashes and halts come out of trading. docs/model.md gives its measured figures.
defaults:
  - default
  - _self_

market:
  halts:
    band: 0.1

population:
  types:
    # Fewer, so they absorb a wave of selling slowly. Richer, because once they have sold out nothing ends a bubble.
    fundamentalist:
      share: 0.15
      endowment_lots: 1000
    trend:
      share: 0.10
    contrarian:
      share: 0.05
    noise:
      share: 0.45
    market_maker:
      skew_bp_per_lot: 0.4
    # Small enough to reach their cap in a few orders, and slow to turn, so that the bank often sells first.
    leveraged:
      share: 0.20
      activity: 0.05
      endowment_lots: 20
      leverage: 10
      window_ticks: 200
      order_lots: 40
