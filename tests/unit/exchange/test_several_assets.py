from marketsim import BUY, SELL, cancel, limit, market_order

from support.market import book, fills, holdings, market_with, move_to, only, quote, reasons, send, tick


def test_each_asset_has_its_own_book():
    exchange = market_with(asks={100: [5]}, assets=2)
    assert fills(exchange, limit(BUY, 5, 100), asset=1) == []
    send(exchange, cancel(), asset=0)
    assert (book(exchange, SELL, 0), book(exchange, BUY, 1)) == ([(100, 5)], [(100, 5)])


def test_the_assets_share_one_purse():
    exchange = market_with(asks={100: [10]}, cash=1000, assets=2)
    send(exchange, limit(BUY, 7, 100), asset=1)
    assert fills(exchange, market_order(BUY, 10)) == [(100, 3)]


def test_a_dividend_goes_to_the_holders_of_its_asset():
    exchange = market_with(asks={100: [5]}, lots=10, assets=2)
    send(exchange, market_order(BUY, 5))
    exchange.ledger.pay_dividend(1, 3)
    assert holdings(exchange) == (9530, 15, 10)


def test_longs_and_shorts_share_one_cap():
    exchange = market_with(bids={100: [5]}, cash=1000, leverage=2, assets=2, short_sales=True)
    quote(exchange, asks={100: [50]}, asset=1)
    send(exchange, market_order(SELL, 5), limit(SELL, 3, 110))
    assert fills(exchange, market_order(BUY, 50), asset=1) == [(100, 12)]
    assert reasons("reject", send(exchange, limit(SELL, 1, 110))) == ["insufficient_lots"]


def test_a_fall_in_one_asset_forces_sales_of_both():
    exchange = market_with(cash=1000, leverage=4, assets=2, grace_ticks=0)
    for asset in (0, 1):
        quote(exchange, bids={99: [50]}, asks={100: [20], 101: [50]}, asset=asset)
        send(exchange, limit(BUY, 20, 100), asset=asset)
    move_to(exchange, 80, asset=1)
    assert [(sale.asset, sale.lots) for sale in only("trade", tick(exchange))] == [(0, 7), (1, 7)]


def test_a_halt_stops_one_asset_only():
    exchange = market_with(asks={110: [5]}, assets=2, band_ppm=50_000)
    quote(exchange, asks={101: [5]}, asset=1)
    assert len(only("halt", send(exchange, market_order(BUY, 1)))) == 1
    assert fills(exchange, market_order(BUY, 1), asset=1) == [(101, 1)]
