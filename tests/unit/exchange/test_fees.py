from marketsim import BUY, SELL, limit, market_order

from support.market import OTHER, RICH, TRADER, account, holdings, market_with, send, tick


def test_the_takers_fee_pays_the_makers_rebate():
    exchange = market_with(taker_fee_ppm=30_000, maker_fee_ppm=-10_000)
    send(exchange, limit(BUY, 10, 100))
    send(exchange, market_order(SELL, 10), slot=OTHER)
    assert holdings(exchange) == (9010, 10)
    assert holdings(exchange, OTHER) == (RICH + 970, 990)
    assert exchange.ledger.exchange_cash == 20


def test_a_bid_reserves_the_higher_fee():
    exchange = market_with(taker_fee_ppm=30_000, maker_fee_ppm=10_000)
    send(exchange, limit(BUY, 10, 100))
    assert account(exchange).reserved_cash == 1030


def test_rounding_never_costs_the_exchange():
    exchange = market_with(asks={100: [10]}, taker_fee_ppm=15_000, maker_fee_ppm=-15_000)
    send(exchange, market_order(BUY, 10))
    assert account(exchange).fees == 20
    assert exchange.ledger.exchange_cash == 10


def test_both_sides_of_an_auction_pay_the_mean_fee():
    exchange = market_with(auction_every_ticks=1, taker_fee_ppm=50_000, maker_fee_ppm=-10_000)
    tick(exchange, {TRADER: [limit(BUY, 10, 100)], OTHER: [limit(SELL, 10, 100)]})
    assert account(exchange).fees == account(exchange, OTHER).fees == 20
