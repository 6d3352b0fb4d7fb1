import pytest

from marketsim import BUY, SELL, cancel, limit, market_order

from support.market import DEALER, OTHER, TRADER, account, book, fills, holdings, market_with, only, reasons, send, tick


@pytest.mark.parametrize("ending", ["cancel", "expire"])
def test_a_partly_filled_bid_reserves_only_its_rest(ending):
    exchange = market_with(asks={99: [4]}, cash=10_000)
    assert fills(exchange, limit(BUY, 10, 100, ttl_ticks=1 if ending == "expire" else 0)) == [(99, 4)]
    assert account(exchange).reserved_cash == 600

    happened = send(exchange, cancel()) if ending == "cancel" else tick(exchange)
    assert [event.lots for event in only(ending, happened)] == [6]
    assert holdings(exchange) == (9604, 4)
    assert account(exchange).reserved_cash == 0


@pytest.mark.parametrize(("fee_ppm", "paid"), [(0, [300, 600, 1000]), (10_000, [303, 606, 1010])])
def test_a_resting_bid_settles_each_fill_once(fee_ppm, paid):
    exchange = market_with(maker_fee_ppm=fee_ppm, taker_fee_ppm=fee_ppm)
    send(exchange, limit(BUY, 10, 100))
    seen = []
    for lots in (3, 3, 4):
        send(exchange, market_order(SELL, lots), slot=OTHER)
        seen.append(holdings(exchange))
    assert seen == [(10_000 - cash, lots) for cash, lots in zip(paid, (3, 6, 10), strict=True)]
    assert exchange.ledger.exchange_cash == 2 * (paid[-1] - 1000)


def test_a_limit_order_fills_at_the_resting_prices():
    exchange = market_with(asks={100: [5], 102: [5]})
    assert fills(exchange, limit(BUY, 10, 105)) == [(100, 5), (102, 5)]
    assert holdings(exchange) == (8990, 10)


def test_a_limit_order_stops_at_its_limit_and_rests():
    exchange = market_with(bids={100: [5], 98: [5]}, lots=10)
    assert fills(exchange, limit(SELL, 8, 99)) == [(100, 5)]
    assert book(exchange, SELL) == [(99, 3)]
    assert account(exchange).reserved_lots == (3,)


def test_price_goes_first_and_then_time():
    exchange = market_with(bids={99: [1]})
    send(exchange, limit(BUY, 1, 99), limit(BUY, 1, 100))
    sale = only("trade", send(exchange, market_order(SELL, 3), slot=OTHER))
    assert [(trade.price, trade.slot) for trade in sale] == [(100, TRADER), (99, DEALER), (99, TRADER)]


def test_a_partly_filled_order_keeps_its_place():
    exchange = market_with(asks={100: [5, 7]})
    send(exchange, market_order(BUY, 2))
    assert fills(exchange, market_order(BUY, 4)) == [(100, 3), (100, 1)]


def test_crossing_ones_own_quote_cancels_it_without_a_trade():
    exchange = market_with(lots=5)
    send(exchange, limit(SELL, 5, 100))
    happened = send(exchange, limit(BUY, 5, 100))
    assert only("trade", happened) == []
    assert reasons("cancel", happened) == ["self_trade"]
    assert exchange.venues[0].volume == account(exchange).volume == 0
    assert (book(exchange, BUY), book(exchange, SELL)) == ([(100, 5)], [])


def test_an_order_trades_with_those_behind_ones_own_quote():
    exchange = market_with(asks={101: [5]}, lots=5)
    send(exchange, limit(SELL, 5, 100))
    assert fills(exchange, market_order(BUY, 3)) == [(101, 3)]
