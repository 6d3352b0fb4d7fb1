from marketsim import BUY, SELL, limit, market_order
from marketsim.exchange.audit import bank_sheet
from marketsim.exchange.orders import BANK

from support.market import RICH, fills, holdings, market_with, reasons, send, tick


def test_the_bank_lends_up_to_the_cap():
    exchange = market_with(asks={100: [50]}, cash=1000, leverage=3)
    assert fills(exchange, market_order(BUY, 50)) == [(100, 30)]
    assert holdings(exchange) == (-2000, 30)
    assert bank_sheet(exchange.ledger).loans == 2000
    assert reasons("reject", send(exchange, limit(BUY, 1, 90))) == ["insufficient_cash"]


def test_lots_held_and_resting_bids_count_against_the_cap():
    exchange = market_with(asks={100: [50]}, cash=500, lots=5, leverage=3)
    assert fills(exchange, limit(BUY, 10, 90), market_order(BUY, 50)) == [(100, 16)]


def test_a_loan_pays_interest_to_the_bank():
    exchange = market_with(asks={100: [50]}, cash=1000, leverage=3)
    send(exchange, market_order(BUY, 30))
    exchange.ledger.pay_interest(10_000_000, 20_000_000, 0)
    assert holdings(exchange) == (-2040, 30)
    assert holdings(exchange, BANK) == (RICH + 40, 0)


def test_a_sale_repays_the_loan():
    exchange = market_with(bids={99: [50]}, asks={101: [50]}, cash=1000, leverage=3)
    send(exchange, market_order(BUY, 20))
    send(exchange, market_order(SELL, 20))
    tick(exchange)
    assert holdings(exchange) == (960, 0)
    assert (bank_sheet(exchange.ledger).loans, exchange.ledger.debtors) == (0, [])
