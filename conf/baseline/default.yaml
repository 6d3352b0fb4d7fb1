# A calm market. docs/model.md gives the rules that these parameters belong to, and the few that are not
# listed here: max_stretch, reversion and urgency_bp, which a class of your own in a type's place need not have.
kind: order_book

market:
  ticks: 600
  warmup: 100                     # ticks
  period_ticks: 20
  interest_per_tick: 0.00005
  price_step: 0.01                # currency
  opening_price: null             # the value
  assets: 1
  mechanism: continuous
  value:
    initial: 100.0                # currency
    volatility_bp: 15             # a tick
    jump_probability: 0.01        # a tick
    jump_bp: 120
    announced_share: 0.5
    dividend_noise: 0.2           # log standard deviation
    correlation: 0.5              # between assets
    news_error_bp: 30
  fees:
    taker_bp: 1
    maker_bp: 0
  auction:
    every_ticks: 5
    collar: 0.1                   # fraction of the last price
  halts:
    band: null                    # fraction of the reference price
    window_ticks: 20
    duration_ticks: 5
  credit:
    short_sales: false
    loan_spread_per_tick: 0.00002
    borrow_fee_per_tick: 0.00002
    maintenance: 0.75             # fraction of the equity that the leverage cap asks for
    grace_ticks: 1
    bank_equity: 0.01             # fraction of the traders' wealth

population:
  size: 100
  activity: 1.0                   # multiplies each type's chance of acting in a tick
  endowment_log_sd: 0.5
  slow_share: 0.3
  slow_latency_ticks: 1
  signal_error_bp: 80
  signal_persistence_ticks: 15
  types:
    fundamentalist:
      _target_: marketsim.traders.Fundamentalist
      share: 0.25
      activity: 0.10
      public_weight: 0.5
      threshold_bp: 15
      lots_per_percent: 20
      max_lots: 40
      reach: 0.7                  # fraction of the way from the midpoint to its estimate
      ttl_ticks: 5
    trend:
      _target_: marketsim.traders.Trend
      share: 0.06
      activity: 0.15
      window_ticks: 10
      threshold_bp: 20
      order_lots: 8
    contrarian:
      _target_: marketsim.traders.Contrarian
      share: 0.10
      activity: 0.15
      window_ticks: 20
      threshold_bp: 20
      order_lots: 8
      ttl_ticks: 5
    noise:
      _target_: marketsim.traders.Noise
      share: 0.50
      activity: 0.24
      market_probability: 0.6
      median_lots: 8
      lots_log_sd: 0.8
      distance_bp: 40             # mean distance of a limit order behind the midpoint
      ttl_ticks: 30
    market_maker:
      _target_: marketsim.traders.MarketMaker
      share: 0.05
      activity: 0.85
      maker: true
      endowment_lots: 400
      quote_lots: 20
      base_half_spread_bp: 1
      volatility_multiple: 1.35
      max_widening_bp: 100
      volatility_weight: 0.15     # of the latest return, in an exponential average
      skew_bp_per_lot: 0.2
      ttl_ticks: 10
    leveraged:
      _target_: marketsim.traders.Leveraged
      share: 0.04
      activity: 0.15
      leverage: 3                 # cap on positions, as a multiple of equity
      window_ticks: 20
      threshold_bp: 20
      order_lots: 15
