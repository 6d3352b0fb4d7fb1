import math
import re

import pytest
import yaml

from marketsim import BUY, SELL, Observation, limit
from marketsim.economy.signals import PrivateSignals
from marketsim.exchange.orders import CANCEL, LIMIT, MARKET
from marketsim.exchange.venue import Quote
from marketsim.streams import Stream
from marketsim.traders import Contrarian, Fundamentalist, Leveraged, MarketMaker, Noise, Trend
from marketsim.traders.contrarian import _total
from marketsim.traders.loading import parameter_schema, trader_class
from marketsim.traders.observation import PublicRecord

from support.market import account, market_with
from support.paths import ROOT

RISING, FALLING = [98, 99, 100], [102, 101, 100]


def seeing(mids=(100,), value=100.0, signal=None, cash=100_000, lots=100):
    exchange = market_with(cash=cash * 100, lots=lots)  # A price step is 0.01.
    public = PublicRecord(0, 0.01, Quote(round(mids[0] * 200)))
    for mid in mids[1:]:
        public.close_tick(Quote(round(mid * 200)), 0.0)
    public.tick, public.last_price = len(mids) - 1, float(mids[-1])
    public.public_value = public.news_estimate = float(value)
    return Observation(public, exchange.ledger, account(exchange), float(signal or value), 80.0)


def orders_of(cls, market, turn=0):
    """Kind, side, lots and price of each order. Cancels are left out."""
    trader = cls()
    trader.random, trader.style, trader.endowment_lots = Stream(1, "choices").at(0, turn), 1.0, 100
    return [(i.kind, i.side, i.lots, round(i.price, 2)) for i in trader.decide(market) if i.kind != CANCEL]


@pytest.mark.parametrize(
    ("value", "orders"),
    [(110, [(LIMIT, BUY, 40, 107)]), (90, [(LIMIT, SELL, 40, 93)]), (101, [(LIMIT, BUY, 20, 100.7)]), (100.1, [])],
)
def test_the_fundamentalist_trades_towards_value(value, orders):
    assert orders_of(Fundamentalist, seeing(value=value)) == orders


def test_half_of_the_fundamentalists_estimate_is_public():
    assert orders_of(Fundamentalist, seeing(value=102, signal=100)) == [(LIMIT, BUY, 20, 100.7)]


def test_a_private_signal_gets_its_error_once_and_a_trader_cannot_change_that():
    exchange, errors = market_with(), PrivateSignals(Stream(1, "signals"), 15)
    market = Observation(PublicRecord(0, 0.01, Quote(200)), exchange.ledger, account(exchange), 100.0, 80.0, errors)
    with pytest.raises(AttributeError):
        market.signal_error_bp = 0.0
    assert market.private_signal == market.private_signal == errors.read(0, 80.0, 100.0, 0) != 100


def test_the_contrarians_sum_of_prices_is_rounded_once():
    draws = Stream(1, "prices")
    windows = [[round(draws.lognormal(2e4, sd)) * 0.005 for _ in range(300)] for sd in (0.01, 2.0) * 20]
    assert [_total(prices) for prices in windows] == [math.fsum(prices) for prices in windows]


def test_a_valuation_below_one_price_step_makes_the_fundamentalist_abstain():
    assert orders_of(Fundamentalist, seeing(value=0.009)) == []


@pytest.mark.parametrize(("cls", "lots"), [(Trend, 8), (Leveraged, 15)])
def test_trend_followers_buy_a_rise_and_sell_a_fall(cls, lots):
    assert orders_of(cls, seeing(RISING)) == [(MARKET, BUY, lots, 0)]
    assert orders_of(cls, seeing(FALLING)) == [(MARKET, SELL, lots, 0)]
    assert orders_of(cls, seeing([99.9, 100])) == []


def test_the_contrarian_sells_a_rise_and_buys_a_fall():
    assert orders_of(Contrarian, seeing(RISING)) == [(LIMIT, SELL, 8, 100)]
    assert orders_of(Contrarian, seeing(FALLING)) == [(LIMIT, BUY, 8, 100)]
    assert orders_of(Contrarian, seeing()) == []


def test_the_market_maker_leans_against_inventory_and_widens_with_volatility():
    assert orders_of(MarketMaker, seeing()) == [(LIMIT, BUY, 20, 99.99), (LIMIT, SELL, 20, 100.01)]
    assert orders_of(MarketMaker, seeing(lots=200)) == [(LIMIT, BUY, 20, 99.79), (LIMIT, SELL, 20, 99.81)]
    assert orders_of(MarketMaker, seeing([101, 100])) == [(LIMIT, BUY, 20, 99.79), (LIMIT, SELL, 20, 100.21)]


def test_the_noise_trader_has_no_side_and_its_limits_wait_behind_the_midpoint():
    market = seeing()
    orders = [order for turn in range(4000) for order in orders_of(Noise, market, turn)]
    assert sum(side == BUY for _, side, _, _ in orders) / 4000 == pytest.approx(0.5, abs=0.025)
    assert sum(kind == MARKET for kind, _, _, _ in orders) / 4000 == pytest.approx(0.6, abs=0.025)
    assert all(side * (price - 100) <= 0 for kind, side, _, price in orders if kind == LIMIT)


@pytest.mark.parametrize(("lots", "cash", "buys"), [(200, 100_000, 0.25), (20, 100_000, 0.7), (90, 4_000, 0.58)])
def test_the_noise_trader_leans_back_to_its_endowment_and_more_so_when_cash_is_scarce(lots, cash, buys):
    market = seeing(lots=lots, cash=cash)
    sides = [order[1] for turn in range(4000) for order in orders_of(Noise, market, turn)]
    assert sides.count(BUY) / len(sides) == pytest.approx(buys, abs=0.025)


@pytest.mark.parametrize(
    ("cls", "mids", "kept"), [(Trend, RISING, 0.4), (Contrarian, FALLING, 0.4), (Leveraged, RISING, 0.8)]
)
def test_an_order_that_stretches_a_position_further_is_often_skipped(cls, mids, kept):
    further, back = seeing(mids, lots=160), seeing(mids, lots=40)
    assert sum(bool(orders_of(cls, further, turn)) for turn in range(2000)) / 2000 == pytest.approx(kept, abs=0.04)
    assert all(orders_of(cls, back, turn) for turn in range(200))


@pytest.mark.parametrize("cls", [Contrarian, Fundamentalist, Leveraged, MarketMaker, Noise, Trend])
@pytest.mark.parametrize(("mids", "value"), [(RISING, 110), (FALLING, 90)])
def test_a_trader_with_nothing_sends_no_order(cls, mids, value):
    assert orders_of(cls, seeing(mids, value, cash=0, lots=0)) == []


@pytest.mark.parametrize(("side", "price", "steps"), [(BUY, 99.999, 9999), (SELL, 99.991, 10_000), (BUY, 0.29, 29)])
def test_a_limit_is_rounded_to_the_step_that_is_no_worse(side, price, steps):
    assert limit(side, 1, price).to_order(0, 0.01).price == steps


def test_the_classes_defaults_are_those_of_the_default_baseline():
    types = yaml.safe_load((ROOT / "conf/baseline/default.yaml").read_text())["population"]["types"]
    assert len(types) == 6
    for name, written in types.items():
        defaults = dict(parameter_schema(trader_class(written["_target_"]))())
        assert defaults.keys() - written.keys() <= {"max_stretch", "reversion", "urgency_bp"}
        assert {key: written.get(key, default) for key, default in defaults.items()} == defaults, name


def test_the_manual_lists_every_field_of_an_observation():
    named = set(re.findall(r"`(\w+)[`(]", (ROOT / "docs/model.md").read_text()))
    assert {name for name in dir(seeing()) if not name.startswith("_")} - named == set()
