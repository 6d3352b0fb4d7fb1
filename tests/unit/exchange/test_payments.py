import pytest

from marketsim import BUY, market_order
from marketsim.exchange.accounts import Column
from marketsim.exchange.orders import BANK

from support.market import RICH, fills, holdings, market_with


def test_a_dividend_is_spendable_cash():
    exchange = market_with(asks={40: [5]}, cash=0, lots=20)
    exchange.ledger.pay_dividend(0, 2)
    assert holdings(exchange) == (40, 20)
    assert fills(exchange, market_order(BUY, 5)) == [(40, 1)]


def test_deposits_earn_interest_from_outside_the_market():
    exchange = market_with(cash=10_099)
    before = exchange.ledger.reserves
    exchange.ledger.pay_interest(10_000_000, 0, 0)
    assert holdings(exchange) == (10_199, 0)
    assert holdings(exchange, BANK) == (RICH, 0)
    assert exchange.ledger.reserves - before == 100 + 2 * RICH // 100


def test_payments_are_exact_on_huge_balances_and_never_wrap():
    cash, lots = Column(2), Column(2)
    cash.add(0, 2**59 + 1)
    cash.add(1, -5)
    assert cash.add_interest(2, 999_999_999) == (2**59 + 1) * 999_999_999 // 10**9 == cash.get(0) - 2**59 - 1
    lots.add(1, 10**9)
    with pytest.raises(OverflowError):
        cash.add_multiples(lots, 0, 1, 10**12)
    assert cash.get(1) == -5
