from marketsim import BUY, SELL, limit, market_order
from marketsim.exchange.orders import BANK

from support.market import DEALER, RICH, fills, holdings, market_with, move_to, only, reasons, send, tick, trades


def short_of_20():
    exchange = market_with(bids={100: [20]}, cash=1000, leverage=2, short_sales=True)
    send(exchange, market_order(SELL, 20))
    assert holdings(exchange) == (3000, -20)
    return exchange


def test_short_sales_are_off_unless_asked_for():
    exchange = market_with(bids={100: [20]}, leverage=2)
    assert reasons("reject", send(exchange, market_order(SELL, 1))) == ["insufficient_lots"]


def test_the_cap_limits_a_short():
    assert reasons("reject", send(short_of_20(), limit(SELL, 1, 105))) == ["insufficient_lots"]


def test_a_short_pays_the_borrow_fee_to_the_bank():
    exchange = short_of_20()
    exchange.ledger.pay_interest(0, 0, 10_000_000)
    assert holdings(exchange) == (2980, -20)
    assert holdings(exchange, BANK) == (RICH + 20, 0)


def test_a_short_pays_the_dividend_that_its_buyer_receives():
    exchange = short_of_20()
    before = exchange.ledger.reserves
    exchange.ledger.pay_dividend(0, 2)
    assert holdings(exchange) == (2960, -20)
    assert holdings(exchange, DEALER) == (RICH - 2000 + 2040, 1020)
    assert exchange.ledger.reserves - before == 2 * 2000


def test_a_short_beyond_its_cap_may_still_be_bought_back():
    exchange = short_of_20()
    move_to(exchange, 105)
    assert fills(exchange, market_order(BUY, 15)) == [(106, 15)]


def test_a_rise_forces_a_short_to_buy():
    exchange = short_of_20()
    move_to(exchange, 120)
    assert [(call.cash, call.detail) for call in only("margin_call", tick(exchange))] == [(600, 2400)]
    assert trades(tick(exchange)) == [(121, 10)]


def test_the_bank_buys_back_a_bankrupt_short():
    exchange = short_of_20()
    move_to(exchange, 160)
    happened = tick(exchange)
    assert [event.cash for event in only("bankrupt", happened)] == [200]
    assert trades(happened) == [(161, 20)]
    assert holdings(exchange, BANK) == (RICH - 220, 0)
