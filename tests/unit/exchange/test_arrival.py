import pytest

from marketsim import BUY, SELL, cancel, limit, market_order
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import LIMIT, Order, Rules
from marketsim.streams import Stream

from support.market import account, book, fills, log_of, market_with, quote, send, tick, trades


def first_bidder_wins(seed, first, second):
    exchange = Exchange(Rules(), 100, [100], seed)
    for slot in (first, second, 50):
        exchange.ledger.endow(slot, 100, 1)
    for number, orders in enumerate([[(50, SELL)], [(first, BUY), (second, BUY)]]):
        exchange.open_tick(number)
        for slot, side in orders:
            exchange.submit(slot, Order(LIMIT, side, 1, 100))
        exchange.close_tick()
    assert exchange.venues[0].volume == 1
    return account(exchange, first).lots == (2,)


@pytest.mark.parametrize("slots", [(0, 1), (1, 0), (0, 99), (63, 64)])
def test_a_tie_is_a_fair_draw_whatever_the_slots(slots):
    wins = [first_bidder_wins(seed, *slots) for seed in range(1000)]
    assert abs(sum(wins) - 500) < 50  # About three standard deviations.
    assert wins[:50] == [first_bidder_wins(seed, *slots) for seed in range(50)]


@pytest.mark.parametrize("slots", [1, 2, 13, 50, 700])
def test_orders_arrive_in_the_sequence_of_their_slots_draws(slots):
    exchange, draws = Exchange(Rules(), slots, [100], 4), Stream(4, "arrival")
    exchange.open_tick(0)
    for slot in range(slots):
        exchange.submit(slot, Order(LIMIT, BUY, 1, 100))
    exchange.close_tick()
    arrived = log_of(exchange).query("kind == 'reject'")["slot"].tolist()  # Nobody has any cash.
    assert arrived == sorted(range(slots), key=lambda slot: draws.at(slot, 0).bits())


def test_a_late_order_meets_the_book_of_its_arrival():
    exchange = market_with(asks={100: [5]})
    assert fills(exchange, market_order(BUY, 5), latency=2) == []
    assert trades(quote(exchange, asks={103: [5]})) == []
    assert trades(tick(exchange)) == [(103, 5)]


def test_an_order_on_its_way_reserves_nothing():
    exchange = market_with()
    send(exchange, limit(BUY, 5, 100), latency=1)
    assert account(exchange).reserved_cash == 0
    tick(exchange)
    assert account(exchange).reserved_cash == 500


@pytest.mark.parametrize("seed", range(5))
def test_one_slots_orders_keep_their_sequence(seed):
    exchange = market_with(seed=seed)
    send(exchange, limit(BUY, 1, 97), cancel(), limit(BUY, 2, 98), limit(BUY, 3, 98))
    assert book(exchange, BUY) == [(98, 2), (98, 3)]
