"""Bourse is an independent order book, written in Rust. It allows self-trades, so here each order has its own slot."""

import random

import pytest

from marketsim.exchange.audit import exchange_state
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BUY, IMMEDIATE_OR_CANCEL, LIMIT, MARKET, SELL, Order, Rules, cancellation

from support.market import log_of

bourse = pytest.importorskip("bourse")

STEPS = 120
ACTIVE = 1  # Bourse's status of a resting order.


def both_books(seed):
    """Step n's order belongs to slot n. Bourse needs a new time for every order, so each has a tick to itself."""
    chance = random.Random(seed)
    ours, theirs = Exchange(Rules(), STEPS, [100], seed), bourse.core.OrderBook(0, 1)
    for slot in range(STEPS):
        ours.ledger.endow(slot, 10**6, 100)
    placed = []
    for step in range(STEPS):
        ours.open_tick(step)
        theirs.set_time(step + 1)
        if placed and chance.random() < 0.2:
            slot, our_id, their_id = chance.choice(placed)
            ours.submit(slot, cancellation(our_id))
            theirs.cancel_order(their_id)
        else:
            kind = chance.choice([LIMIT] * 5 + [MARKET, IMMEDIATE_OR_CANCEL])
            side, lots = chance.choice([BUY, SELL]), chance.randint(1, 20)
            price = None if kind == MARKET else 100 - side * chance.randint(-3, 6)
            their_id = theirs.place_order(side == BUY, lots, step, price=price)
            if kind == IMMEDIATE_OR_CANCEL:
                theirs.cancel_order(their_id)
            placed.append((step, ours.submit(step, Order(kind, side, lots, price or 0)), their_id))
        ours.close_tick()
    return ours, theirs, {their_id: slot for slot, _, their_id in placed}


def test_matching_agrees_trade_for_trade_on_500_streams():
    compared = 0
    for seed in range(500):
        ours, theirs, slots = both_books(seed)
        log = log_of(ours)
        rows = log.loc[log["kind"] == "trade", ["tick", "side", "price", "lots", "slot", "other_slot"]].to_numpy()
        our_trades = [
            (tick, price, lots, *((buyer, seller) if side == BUY else (seller, buyer)))
            for tick, side, price, lots, buyer, seller in rows.tolist()
        ]
        their_trades = [
            (time - 1, price, lots, slots[active], slots[passive])
            for time, _, price, lots, active, passive in theirs.get_trades()
        ]
        assert our_trades == their_trades, f"seed {seed}"
        their_book = {
            (slot, price, lots) for _, status, _, _, lots, _, price, slot, _ in theirs.get_orders() if status == ACTIVE
        }
        assert {(order.slot, order.price, order.lots) for order in exchange_state(ours).orders} == their_book, (
            f"seed {seed}"
        )
        compared += len(our_trades)
    assert compared > 10_000
