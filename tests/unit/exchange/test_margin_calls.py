import pytest

from marketsim import BUY, SELL, cancel, limit, market_order

from support.market import (
    OTHER,
    RICH,
    TRADER,
    account,
    book,
    holdings,
    market_with,
    move_to,
    only,
    quote,
    reasons,
    send,
    tick,
    trades,
)


def on_margin(**rules):
    """40 lots on equity of 1,000 and a cap of 4. The call comes below 3,000 / (40 - 7.5) = 92.3."""
    exchange = market_with(asks={100: [40]}, cash=1000, leverage=4, **rules)
    send(exchange, limit(BUY, 40, 100))
    while exchange.venues[0].volume == 0:
        tick(exchange)
    assert holdings(exchange) == (-3000, 40)
    return exchange


@pytest.mark.parametrize(("mid", "calls"), [(93, []), (92, [(680, 3680)])])
def test_a_call_comes_below_maintenance(mid, calls):
    exchange = on_margin()
    move_to(exchange, mid)
    assert [(call.cash, call.detail) for call in only("margin_call", tick(exchange))] == calls


def test_a_call_withdraws_the_accounts_orders():
    exchange = on_margin()
    send(exchange, limit(SELL, 5, 120))
    move_to(exchange, 90)
    assert reasons("cancel", tick(exchange)) == ["margin"]


@pytest.mark.parametrize("grace", [0, 1, 3])
def test_after_the_grace_a_forced_sale_goes_through_the_book_back_to_the_cap(grace):
    exchange = on_margin(grace_ticks=grace)
    quote(exchange, bids={89: [10], 88: [100]}, asks={91: [100]})
    ticks = [tick(exchange) for _ in range(grace + 1)]
    # Equity of 600 carries 2,400 of the 3,600 held, so a third of the 40 lots must go.
    assert [trades(happened) for happened in ticks] == [[]] * grace + [[(89, 10), (88, 4)]]
    assert sum(len(only("margin_call", happened)) for happened in ticks) == 1
    assert holdings(exchange) == (-1758, 26)


def test_a_recovery_within_the_grace_lifts_the_call():
    exchange = on_margin()
    move_to(exchange, 90)
    assert len(only("margin_call", move_to(exchange, 100))) == 1
    assert only("liquidate", tick(exchange)) == []
    move_to(exchange, 90)
    happened = tick(exchange)
    assert (len(only("margin_call", happened)), only("liquidate", happened)) == (1, [])


def test_a_forced_sale_goes_before_the_ticks_other_orders():
    exchange = on_margin(grace_ticks=0)
    quote(exchange, bids={89: [14], 80: [100]}, asks={91: [100]})
    assert trades(send(exchange, market_order(SELL, 3), slot=OTHER)) == [(89, 14), (80, 3)]


def test_a_forced_sale_that_finds_no_bid_is_tried_again():
    exchange = on_margin()
    move_to(exchange, 90)
    quote(exchange)
    assert reasons("reject", tick(exchange)) == ["no_liquidity"]
    move_to(exchange, 90)
    assert trades(tick(exchange)) == [(89, 14)]


def test_a_forced_sale_waits_out_a_halt_and_joins_the_reopening():
    exchange = on_margin(grace_ticks=0, band_ppm=50_000, halt_ticks=2)
    move_to(exchange, 92)
    assert len(only("halt", tick(exchange))) == 1
    assert only("liquidate", tick(exchange)) == []
    assert trades(tick(exchange)) == [(91, 11)]


def awaiting_auction():
    exchange = on_margin(grace_ticks=0, auction_every_ticks=4)
    move_to(exchange, 92)
    for _ in range(4):
        tick(exchange)
    assert book(exchange, SELL)[0] == (90, 11)
    return exchange


def test_a_debtor_cannot_cancel_its_forced_sale():
    exchange = awaiting_auction()
    tick(exchange), tick(exchange)
    assert trades(send(exchange, cancel())) == [(91, 11)]


def test_a_debtor_cannot_cancel_its_forced_sale_by_its_id():
    exchange = awaiting_auction()
    (last_id,) = [order.id for order in account(exchange).resting]
    # The cancel takes the next id, and the forced sale that is renewed in its tick the one after.
    assert reasons("reject", send(exchange, cancel(last_id + 2))) == ["margin"]
    assert book(exchange, SELL)[0] == (90, 11)


def test_a_debtor_cannot_displace_its_forced_sale_by_crossing_it():
    assert reasons("reject", send(awaiting_auction(), limit(BUY, 1, 95))) == ["margin"]


def test_a_lifted_call_takes_its_forced_sale_out_of_the_auction():
    exchange = awaiting_auction()
    exchange.ledger.pay_dividend(0, 10)
    assert trades(tick(exchange) + tick(exchange) + tick(exchange)) == []
    assert holdings(exchange) == (-2600, 40)


def test_a_tighter_cap_is_a_call_at_an_unchanged_price():
    exchange = on_margin(grace_ticks=0)
    move_to(exchange, 100)
    account(exchange).leverage_percent = 200
    assert trades(tick(exchange)) == [(99, 20)]


@pytest.mark.parametrize(("best_bid_lots", "called"), [(500, [TRADER]), (5, [TRADER, OTHER])])
def test_in_a_thin_book_one_forced_sale_brings_the_next_call(best_bid_lots, called):
    """OTHER holds the same 40 lots on more equity, so its call comes only below 2,800 / 32.5 = 86.2."""
    exchange = on_margin()
    exchange.ledger.endow(OTHER, -RICH + 1200, -1000)
    account(exchange, OTHER).leverage_percent = 400
    quote(exchange, asks={100: [40]})
    send(exchange, limit(BUY, 40, 100), slot=OTHER)
    happened = quote(exchange, {90: [best_bid_lots], 78: [500]}, {92: [500]})
    for _ in range(4):
        happened += tick(exchange)
    assert sorted({call.slot for call in only("margin_call", happened)}) == called
