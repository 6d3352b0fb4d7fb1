import pytest

from marketsim import BUY, SELL, cancel, limit, market_order

from support.market import DEALER, OTHER, TRADER, book, fills, market_with, move_to, only, reasons, send, tick, trades

FIVE_PERCENT = {"band_ppm": 50_000, "halt_ticks": 3}


def halted_market():
    exchange = market_with(bids={99: [5], 94: [5], 90: [5]}, asks={101: [5]}, lots=50, **FIVE_PERCENT)
    send(exchange, market_order(SELL, 10))
    assert exchange.venues[0].halted
    return exchange


@pytest.mark.parametrize(("side", "edge", "beyond"), [(SELL, 95, 94), (BUY, 105, 106)])
def test_trading_halts_instead_of_printing_beyond_the_band(side, edge, beyond):
    exchange = market_with(bids={95: [5], 94: [5]}, asks={105: [5], 106: [5]}, lots=10, **FIVE_PERCENT)
    happened = send(exchange, limit(side, 10, beyond))
    assert trades(happened) == [(edge, 5)]
    assert [event.price for event in only("halt", happened)] == [beyond]
    assert reasons("cancel", happened) == ["halted"]


def test_a_halt_rejects_orders_takes_cancels_and_shows_no_quotes():
    exchange = halted_market()
    assert reasons("reject", send(exchange, limit(BUY, 1, 95), market_order(SELL, 1))) == ["halted"] * 2
    quote = exchange.venues[0].quote
    assert (quote.bid, quote.ask, quote.double_mid) == (0, 0, 2 * exchange.venues[0].last_price) == (0, 0, 198)
    send(exchange, cancel(), slot=DEALER)
    assert book(exchange, BUY) == []


def test_it_reopens_with_an_auction_that_no_band_limits():
    exchange = halted_market()
    assert only("resume", tick(exchange) + tick(exchange)) == []
    happened = send(exchange, limit(SELL, 10, 88))
    assert len(only("resume", happened)) == len(only("auction", happened)) == 1
    assert trades(happened) == [(90, 5), (90, 5)]


def test_the_reopening_price_is_the_new_reference():
    exchange = halted_market()
    tick(exchange), tick(exchange)
    tick(exchange, {TRADER: [limit(SELL, 10, 88)], OTHER: [limit(BUY, 1, 86), limit(BUY, 1, 85)]})
    assert fills(exchange, market_order(SELL, 2)) == [(86, 1)]
    assert exchange.venues[0].halted


@pytest.mark.parametrize(("wait", "halts"), [(1, True), (2, False)])
def test_the_reference_is_the_midpoint_a_window_ago(wait, halts):
    exchange = market_with(band_window_ticks=3, **FIVE_PERCENT)
    move_to(exchange, 110)
    for _ in range(wait):
        tick(exchange)
    send(exchange, market_order(BUY, 1))
    assert exchange.venues[0].halted == halts


def test_a_periodic_auction_beyond_the_band_is_put_off():
    exchange = market_with(asks={110: [5]}, auction_every_ticks=1, **FIVE_PERCENT)
    assert len(only("halt", send(exchange, limit(BUY, 5, 110)))) == 1
    assert [trades(tick(exchange)) for _ in range(3)] == [[], [], [(110, 5)]]
