"""Random order streams under random rules. Hypothesis picks the rules and a seed, and the seed writes the stream."""

import random
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from marketsim.exchange import events
from marketsim.exchange.audit import bank_sheet, check_identities, exchange_state
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import (
    BANK,
    BUY,
    IMMEDIATE_OR_CANCEL,
    LIMIT,
    MARKET,
    ORDER_KINDS,
    POST_ONLY,
    SELL,
    Order,
    Rules,
    cancellation,
)

from support.market import assert_log_rebuilds, log_of

LEVERAGE = (1, 1, 1, 2, 5, 10, 10, 20)
TICKS = 60
WIDTH = len(events.EVENT_COLUMNS)


@st.composite
def markets(draw):
    taker, maker = draw(st.sampled_from([(0, 0), (3000, 1000), (3000, -2000), (500, 4000)]))
    rules = Rules(
        cash_per_step=draw(st.sampled_from([1, 10_000])),
        taker_fee_ppm=taker,
        maker_fee_ppm=maker,
        auction_every_ticks=draw(st.sampled_from([0, 0, 1, 3])),
        band_ppm=draw(st.sampled_from([0, 50_000, 200_000])),
        band_window_ticks=draw(st.integers(1, 10)),
        halt_ticks=draw(st.integers(1, 4)),
        short_sales=draw(st.booleans()),
        maintenance_ppm=draw(st.sampled_from([750_000, 250_000, 1_000_000])),
        grace_ticks=draw(st.integers(0, 2)),
    )
    return rules, draw(st.integers(1, 3)), draw(st.integers(0, 2**32))


def random_order(chance, account, asset, centre):
    if chance.random() < 0.15:
        return cancellation(chance.choice([0, 0, 10**6, *(order.id for order in account.resting)]), asset)
    kind = chance.choice([LIMIT, LIMIT, LIMIT, MARKET, IMMEDIATE_OR_CANCEL, POST_ONLY])
    side = chance.choice([BUY, SELL])
    lots = chance.choice([0, 10**12]) if chance.random() < 0.02 else chance.randint(1, 25)
    price = 0 if chance.random() < 0.01 else centre - side * chance.randint(-3, 6)
    return Order(kind, side, lots, 0 if kind == MARKET else price, chance.choice([0, 1, 3, 3, 6]), asset)


def ticks_of(rules, assets, seed):
    """Yields the exchange after every tick of a stream whose prices wander and jump."""
    chance = random.Random(seed)
    exchange = Exchange(rules, len(LEVERAGE), [100] * assets, seed)
    ledger = exchange.ledger
    for slot, leverage in enumerate(LEVERAGE):
        ledger.accounts[slot].leverage_percent = 100 * leverage
        lots = 200 if slot < 2 else chance.randint(0, 5)
        for asset in range(assets):
            ledger.endow(slot, lots * 100 * rules.cash_per_step, lots, asset)
    ledger.endow(BANK, chance.choice([0, 0, 500]) * rules.cash_per_step, 0)
    centres = [100] * assets
    for tick in range(TICKS):
        exchange.open_tick(tick)
        if tick % 7 == 6:
            ledger.pay_interest(1_000_000, 3_000_000, 2_000_000)
            ledger.pay_dividend(chance.randrange(assets), chance.randint(0, 2 * rules.cash_per_step))
        for asset in range(assets):
            jump = chance.uniform(0.7, 1.4) if chance.random() < 0.1 else chance.uniform(0.98, 1.02)
            centres[asset] = max(round(centres[asset] * jump), 1)
            for _ in range(chance.randint(0, 12)):
                slot = chance.randrange(len(LEVERAGE))
                order = random_order(chance, ledger.accounts[slot], asset, centres[asset])
                exchange.submit(slot, order, chance.choice([0, 0, 0, 1, 2]))
        exchange.close_tick()
        yield exchange


def assert_identities(exchange):
    """From the exchange_state and the log, so as not to rest on `check_identities` alone."""
    check_identities(exchange)
    state, rules = exchange_state(exchange), exchange.ledger.rules
    numbers = memoryview(exchange.log.event_bytes()).cast("q")
    kinds, assets, lots, cash = (
        numbers[events.EVENT_COLUMNS.index(name) :: WIDTH].tolist() for name in ("kind", "asset", "lots", "cash")
    )
    injections = [at for at, kind in enumerate(kinds) if kind in (events.ENDOW, events.INTEREST, events.DIVIDEND)]
    assert sum(balance.cash for balance in state.balances) + state.exchange_cash == sum(cash[at] for at in injections)
    sheet = bank_sheet(exchange.ledger)
    assert sheet.reserves + sheet.loans + sheet.positions == sheet.deposits + sheet.equity
    assert state.exchange_cash >= 0

    for asset in range(len(exchange.venues)):
        supply = sum(lots[at] for at in injections if assets[at] == asset)
        assert sum(balance.lots[asset] for balance in state.balances) == supply
        bids, asks = ([o.price for o in state.orders if o[:2] == (asset, side)] for side in (BUY, SELL))
        sealed = rules.auction_every_ticks and ((state.tick + 1) % rules.auction_every_ticks or rules.band_ppm)
        assert sealed or not bids or not asks or max(bids) < min(asks)
        assert min(bids + asks, default=1) > 0

    for balance in state.balances[2:]:
        own = [order for order in state.orders if order.slot == balance.slot]
        forced = {order.id for order in exchange.ledger.accounts[balance.slot].resting if order.forced}
        bid_for = sum(o.lots * rules.cost_per_lot(o.price) for o in own if o.side == BUY and o.id not in forced)
        assert balance.reserved_cash == bid_for
        for asset, reserved in enumerate(balance.reserved_lots):
            assert reserved == sum(order.lots for order in own if order[:2] == (asset, SELL))
            assert rules.short_sales or reserved <= balance.lots[asset]
        if LEVERAGE[balance.slot] == 1 and not rules.short_sales:
            assert balance.reserved_cash <= balance.cash


def what_happened(exchange):
    log = log_of(exchange)
    trades = log[log["kind"] == "trade"]
    sent = {ORDER_KINDS[kind] for kind in log.loc[log["kind"] == "submit", "detail"]}
    ways = {"auction_trade" if side == 0 else "continuous_trade" for side in trades["side"].unique()}
    others = {"later_asset_trade"} if trades["asset"].any() else set()
    return {*log["kind"].unique(), *log["reason"].dropna().unique(), *sent, *ways, *others}


def test_every_identity_holds_after_every_tick_and_the_log_rebuilds_the_state():
    streams_with = Counter()

    @settings(max_examples=200, derandomize=True, database=None, deadline=None)
    @given(markets())
    def holds(market):
        for exchange in ticks_of(*market):
            assert_identities(exchange)
            if exchange.log.tick % 20 == 19:
                assert_log_rebuilds(exchange)
        streams_with.update(what_happened(exchange))

    holds()
    wanted = {*events.KINDS, *events.REASONS, *ORDER_KINDS, "auction_trade", "continuous_trade", "later_asset_trade"}
    wanted -= {"shock", "none", "bad_order"}
    assert {name: streams_with[name] for name in wanted if streams_with[name] < 20} == {}


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(markets())
def test_a_stream_run_twice_gives_the_same_snapshots_and_log(market):
    for first, second in zip(ticks_of(*market), ticks_of(*market), strict=True):
        assert exchange_state(first) == exchange_state(second)
    assert first.log.event_bytes() == second.log.event_bytes()
    assert first.log.trade_bytes() == second.log.trade_bytes()
