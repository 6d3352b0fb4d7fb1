from marketsim import BUY, market_order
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
