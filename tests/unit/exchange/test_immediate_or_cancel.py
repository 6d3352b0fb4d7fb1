from marketsim import BUY, immediate_or_cancel

from support.market import account, book, market_with, only, send, trades


def test_it_takes_what_its_limit_reaches_and_never_rests():
    exchange = market_with(asks={100: [4], 102: [5]})
    happened = send(exchange, immediate_or_cancel(BUY, 10, 101))
    assert trades(happened) == [(100, 4)]
    assert [(event.lots, event.reason) for event in only("cancel", happened)] == [(6, "unfilled")]
    assert book(exchange, BUY) == []
    assert account(exchange).reserved_cash == 0


def test_it_waits_for_one_auction_only():
    exchange = market_with(asks={100: [4]}, auction_every_ticks=2)
    assert trades(send(exchange, immediate_or_cancel(BUY, 10, 100))) == [(100, 4)]
    assert book(exchange, BUY) == []
