from marketsim import BUY, SELL, limit, market_order

from support.market import book, fills, holdings, market_with, quote, reasons, send, trades


def test_a_market_buy_walks_the_book():
    exchange = market_with(asks={100: [5], 102: [5]})
    assert fills(exchange, market_order(BUY, 10)) == [(100, 5), (102, 5)]


def test_a_market_buy_is_capped_by_cash_with_its_fees():
    exchange = market_with(asks={100: [5], 200: [5]}, cash=1105, taker_fee_ppm=10_000)
    happened = send(exchange, market_order(BUY, 10))
    assert trades(happened) == [(100, 5), (200, 2)]
    assert reasons("cancel", happened) == ["insufficient_cash"]
    assert holdings(exchange) == (196, 7)


def test_a_market_buy_leaves_reserved_cash_alone():
    exchange = market_with(asks={100: [10]}, cash=1000)
    assert fills(exchange, limit(BUY, 10, 70), market_order(BUY, 10)) == [(100, 3)]


def test_the_rest_of_a_market_order_is_dropped():
    exchange = market_with(bids={99: [3]}, lots=10)
    assert reasons("cancel", send(exchange, market_order(SELL, 10))) == ["unfilled"]
    assert book(exchange, SELL) == []
    assert holdings(exchange) == (10_297, 7)


def test_the_trade_that_empties_a_side_is_the_price():
    exchange = market_with(bids={101: [1]}, asks={104: [1]})
    send(exchange, market_order(BUY, 1))
    shown = exchange.venues[0].quote
    assert (shown.bid, shown.ask, shown.double_mid / 2, exchange.ledger.marks[0]) == (101, 0, 104, 104)


def test_the_midpoint_outlasts_a_side_that_is_withdrawn():
    exchange = market_with(bids={101: [1]}, asks={104: [1]})
    quote(exchange, bids={101: [1]})
    assert exchange.venues[0].quote.double_mid / 2 == 102.5
