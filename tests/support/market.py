"""Literal markets for tests: a price step is 1 and so is a unit of cash, unless a test says otherwise."""

import functools
from collections import namedtuple

import pandas as pd

import marketsim
from marketsim.exchange.audit import check_identities, exchange_state
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BANK, BUY, SELL, Rules
from marketsim.replayer import rebuild
from marketsim.simulation.frames import event_frame
from marketsim.traders.intents import cancel, limit

TRADER, OTHER, DEALER = 0, 1, 2
RICH = 1_000_000

REQUIRED = {
    "acf1": (-0.08, 0.08),
    "vr5": (0.75, 1.35),
    "excess_kurtosis": (3, None),
    "abs_acf_sum10": (0.8, None),
    "volatility_bp": (10, 30),
    "quoted_spread_bp": (10, 30),
    "tracking_error": (0.003, 0.015),
    "bubbles": (None, 0.1),
    "orders": (11_000, 17_000),
    "trades": (7_000, 14_000),
}

Runs = namedtuple("Runs", "outcomes ticks")


def market_with(bids=None, asks=None, *, cash=10_000, lots=0, leverage=1, assets=1, bank=RICH, seed=0, **rules):
    """Every asset opens at 100. TRADER has `cash`, and `lots` of each asset; the rich DEALER owns the book given."""
    exchange = Exchange(Rules(**rules), 3, [100] * assets, seed)
    ledger = exchange.ledger
    for asset in range(assets):
        ledger.endow(TRADER, 0 if asset else cash, lots, asset)
        for slot in (OTHER, DEALER):
            ledger.endow(slot, 0 if asset else RICH, 1000, asset)
    ledger.endow(BANK, bank, 0)
    ledger.accounts[TRADER].leverage_percent = leverage * 100
    exchange.log.tick = -1  # The first tick to be opened is 0.
    quote(exchange, bids, asks)
    return exchange


def tick(exchange, intents_by_slot=None, *, asset=0, latency=0):
    """Runs the next tick, checks the identities, and returns the tick's events."""
    start = exchange.log.count
    exchange.open_tick(exchange.log.tick + 1)
    for slot, intents in (intents_by_slot or {}).items():
        for intent in intents:
            exchange.submit(slot, intent.to_order(asset, 1.0), latency)
    exchange.close_tick()
    check_identities(exchange)
    return list(log_of(exchange)[start:].itertuples())


def send(exchange, *intents, slot=TRADER, asset=0, latency=0):
    return tick(exchange, {slot: intents}, asset=asset, latency=latency)


def quote(exchange, bids=None, asks=None, *, asset=0):
    """DEALER replaces its orders. A side maps each price to the lots of its orders."""
    orders = [
        limit(side, lots, price, ttl_ticks=0)
        for side, levels in ((BUY, bids), (SELL, asks))
        for price, queue in (levels or {}).items()
        for lots in queue
    ]
    return send(exchange, cancel(), *orders, slot=DEALER, asset=asset)


def move_to(exchange, mid, *, asset=0):
    """DEALER quotes 500 lots one step either side of `mid`."""
    return quote(exchange, {mid - 1: [500]}, {mid + 1: [500]}, asset=asset)


def fills(exchange, *intents, **how):
    return trades(send(exchange, *intents, **how))


def trades(happened):
    return [(event.price, event.lots) for event in only("trade", happened)]


def only(kind, happened):
    return [event for event in happened if event.kind == kind]


def reasons(kind, happened):
    return [event.reason for event in only(kind, happened)]


def book(exchange, side, asset=0):
    return [(order.price, order.lots) for order in exchange_state(exchange).orders if order[:2] == (asset, side)]


def account(exchange, slot=TRADER):
    return exchange.ledger.accounts[slot]


def holdings(exchange, slot=TRADER):
    """Cash, then the lots of each asset."""
    return (account(exchange, slot).cash, *account(exchange, slot).lots)


def log_of(exchange):
    return event_frame(exchange.log.event_bytes())


def assert_log_rebuilds(exchange):
    state = exchange_state(exchange)
    rebuilt = rebuild(log_of(exchange), exchange.ledger.rules.cash_per_step)
    assert rebuilt == (state.exchange_cash, state.reserves, state.balances, state.orders)


@functools.cache
def config_with(*overrides):
    return marketsim.load_config(*overrides)


@functools.cache
def fresh_runs(*overrides):
    """Outcomes by seed, and a table by tick and seed for each column of `ticks`, on seeds not used in tuning."""
    outcomes, ticks = {}, {}
    for seed in range(2001, 2031):
        run = marketsim.simulate(config_with(*overrides), seed)
        outcomes[seed], ticks[seed] = dict(run.outcomes), run.ticks.set_index("tick")
    return Runs(pd.DataFrame(outcomes, dtype=float).T, pd.concat(ticks, axis=1).swaplevel(axis=1))
