# A market in which margin spirals, crashes and halts come out of trading. docs/model.md gives its measured figures.
defaults:
  - default
  - _self_

market:
  halts:
    band: 0.1
  credit:
    maintenance: 0.9              # a trader at its cap is called after a fall of 3.6%

population:
  types:
    # Few and cautious, so a wave of selling moves the price far. Their orders grow with the mispricing and their
    # pockets are deep, so a spiral ends and the price comes back.
    fundamentalist:
      share: 0.15
      endowment_lots: 3000
      lots_per_percent: 6
      max_lots: 400
      reach: 0.3
    trend:
      share: 0.10
    contrarian:
      share: 0.05
    noise:
      share: 0.45
    # They take in forced sales, and then lower their quotes until they are rid of them.
    market_maker:
      endowment_lots: 1000
      quote_lots: 40
      skew_bp_per_lot: 0.3
      volatility_multiple: 1.5
    # They open with large positions on margin and trade little, so it is the bank that sells when the price falls.
    leveraged:
      share: 0.20
      activity: 0.05
      endowment_lots: 800
      leverage: 4
      opening_loan: 0.9           # of their credit, times their style
      window_ticks: 200
      order_lots: 5
