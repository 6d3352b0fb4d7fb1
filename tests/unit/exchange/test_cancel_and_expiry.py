import pytest

from marketsim import BUY, SELL, cancel, limit, market_order

from support.market import OTHER, account, book, fills, log_of, market_with, only, reasons, send, tick


def test_a_cancel_names_one_order():
    exchange = market_with()
    first, _ = only("accept", send(exchange, limit(BUY, 1, 99), limit(BUY, 2, 99)))
    assert reasons("cancel", send(exchange, cancel(first.order))) == ["requested"]
    assert book(exchange, BUY) == [(99, 2)]


def test_nobody_cancels_anothers_order():
    exchange = market_with()
    (order,) = only("accept", send(exchange, limit(BUY, 1, 99)))
    assert reasons("reject", send(exchange, cancel(order.order), cancel(), slot=OTHER)) == ["unknown_order"]
    assert book(exchange, BUY) == [(99, 1)]


@pytest.mark.parametrize("latency", [0, 2])
def test_an_order_lives_for_its_ticks_from_arrival(latency):
    exchange = market_with(lots=5)
    send(exchange, limit(SELL, 5, 100, ttl_ticks=3), latency=latency)
    for _ in range(latency + 1):
        tick(exchange)
    assert fills(exchange, market_order(BUY, 1), slot=OTHER) == [(100, 1)]
    assert fills(exchange, market_order(BUY, 1), slot=OTHER) == []
    assert account(exchange).reserved_lots == (0,)


def test_long_waits_end_at_their_own_ticks():
    exchange = market_with()
    lives = (2, 64, 66, 130, 10**30)
    send(exchange, *(limit(BUY, 1, 99, ttl_ticks=life) for life in lives), latency=65)
    for number in range(2, 300):
        exchange.open_tick(number)
        exchange.close_tick()
    log = log_of(exchange)
    assert log.query("kind == 'accept'")["tick"].tolist() == [66] * 5
    assert log.query("kind == 'expire'")["tick"].tolist() == [68, 130, 132, 196]


def test_a_filled_order_does_not_expire():
    exchange = market_with()
    send(exchange, limit(BUY, 5, 100, ttl_ticks=2))
    send(exchange, market_order(SELL, 5), slot=OTHER)
    assert only("expire", tick(exchange)) == []
