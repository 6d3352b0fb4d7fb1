from marketsim import BUY, SELL, post_only

from support.market import book, market_with, reasons, send


def test_it_rests_inside_the_spread():
    exchange = market_with(bids={98: [5]}, asks={102: [5]})
    send(exchange, post_only(BUY, 3, 101))
    assert book(exchange, BUY) == [(101, 3), (98, 5)]


def test_it_is_rejected_if_it_would_trade():
    exchange = market_with(bids={98: [5]}, asks={102: [5]}, lots=5)
    assert reasons("reject", send(exchange, post_only(BUY, 3, 102), post_only(SELL, 3, 98))) == ["would_cross"] * 2
    assert (book(exchange, BUY), book(exchange, SELL)) == ([(98, 5)], [(102, 5)])
