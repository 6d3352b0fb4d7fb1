import pytest

from marketsim import BUY, SELL, limit, market_order
from marketsim.exchange.audit import bank_sheet
from marketsim.exchange.orders import BANK

from support.market import (
    DEALER,
    OTHER,
    RICH,
    account,
    assert_log_rebuilds,
    book,
    holdings,
    market_with,
    move_to,
    only,
    reasons,
    send,
    tick,
    trades,
)


def fallen_to(mid, bank=RICH):
    """40 lots against a loan of 3,000, so equity is gone at 75."""
    exchange = market_with(asks={100: [40]}, cash=1000, leverage=4, bank=bank)
    send(exchange, market_order(BUY, 40), limit(SELL, 1, 150))
    move_to(exchange, mid)
    return exchange


@pytest.mark.parametrize(("mid", "losses"), [(75, []), (74, [40])])
def test_only_negative_equity_is_bankruptcy(mid, losses):
    assert [event.cash for event in only("bankrupt", tick(fallen_to(mid)))] == losses


def test_a_bankrupt_account_is_emptied_and_frozen():
    exchange = fallen_to(70)
    tick(exchange)
    assert (holdings(exchange), list(account(exchange).resting)) == ((0, 0), [])
    assert reasons("reject", send(exchange, limit(BUY, 1, 1))) == ["frozen"]
    assert exchange.margin.bankruptcies == 0


def test_the_bank_books_the_loss_and_sells_what_it_seized():
    exchange = fallen_to(70, bank=1000)
    happened = tick(exchange)
    assert trades(happened) == [(69, 40)]
    assert exchange.ledger.bank_losses == 200
    assert bank_sheet(exchange.ledger).equity == 1000 - 200 - 40
    assert only("bail_in", happened + tick(exchange)) == []


def test_a_loss_beyond_the_banks_equity_falls_on_deposits_in_proportion():
    exchange = fallen_to(50, bank=0)
    assert (account(exchange, OTHER).cash, account(exchange, DEALER).cash) == (1_000_000, 1_004_000)
    shares = [(event.slot, event.cash) for event in only("bail_in", tick(exchange))]
    assert shares == [(OTHER, 500), (DEALER, 501)]  # 499.002 and 500.998 of the 1,000, rounded up.
    tick(exchange)  # The sale at 49 lost 40 more.
    assert exchange.ledger.bailed_in == 1040 + account(exchange, BANK).cash
    assert 0 <= account(exchange, BANK).cash <= 1
    assert_log_rebuilds(exchange)


def test_a_bail_in_withdraws_bids_that_it_leaves_unfunded():
    exchange = fallen_to(100, bank=0)
    tick(exchange, {OTHER: [limit(BUY, RICH // 10, 10)]})
    move_to(exchange, 50)
    tick(exchange)
    assert not account(exchange, OTHER).resting
    assert len(account(exchange, DEALER).resting) == 2


def test_a_bail_in_leaves_the_bids_of_a_sound_borrower():
    exchange = market_with(asks={100: [15]}, cash=1000, leverage=4, bank=0)
    send(exchange, market_order(BUY, 15), limit(BUY, 5, 90))
    exchange.ledger.endow(BANK, -100, 0)
    assert len(only("bail_in", tick(exchange))) == 2
    assert book(exchange, BUY) == [(90, 5)]
