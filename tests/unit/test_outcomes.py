import numpy as np
import pandas as pd
import pytest

import marketsim
from marketsim.analysis.dictionary import meaning
from marketsim.config.shocks import Shock
from marketsim.outcomes import outcome_names
from marketsim.outcomes.decisions import decision_outcomes, herding
from marketsim.outcomes.efficiency import efficiency_outcomes
from marketsim.outcomes.fragility import fragility_outcomes
from marketsim.outcomes.liquidity import liquidity_outcomes
from marketsim.outcomes.series import split_by_asset
from marketsim.outcomes.shock import shock_outcomes
from marketsim.outcomes.wealth import gini

TRADE = ["tick", "price", "lots", "aggressor", "mid_before"]


def series(mid, value=100.0, trades=(), dividend=0.0):
    mid = np.array(mid, float)
    quotes = {"mid": mid, "bid": mid - 0.05, "ask": mid + 0.05, "bid_depth5": 10, "ask_depth5": 30, "halted": False}
    ticks = {"tick": np.arange(len(mid)), "asset": 0, "value": value, "dividend": dividend, **quotes}
    frame = pd.DataFrame(ticks).assign(margin_calls=0, bankruptcies=0)
    return split_by_asset(frame, pd.DataFrame(trades, columns=TRADE).astype({"tick": int}).assign(asset=0), 0)[0]


def shock(kind):
    return Shock(kind=kind, tick=100, size=0.1)


def test_a_standing_premium_is_no_pass_through():
    assert shock_outcomes(series([103] * 300), shock("rumour"))["pass_through"] == pytest.approx(0)


def test_a_rumour_that_is_fully_priced_and_then_forgotten():
    found = shock_outcomes(series([100] * 100 + [110] * 50 + [100] * 150), shock("rumour"))
    assert list(found.values()) == pytest.approx([1, 1, 0, 0, True])


def test_a_price_that_never_returns_keeps_its_pair():
    found = shock_outcomes(series([100] * 300, [100] * 100 + [110] * 200), shock("value"))
    assert (found["pass_through"], found["recovery_ticks"], found["recovered"]) == (pytest.approx(0), 200, False)


@pytest.mark.parametrize(("price", "rad", "rd"), [(360, 0.875, 0.875), (192, 0.4667, 0)])
def test_ssw_at_a_flat_price(price, rad, rd):
    value = np.repeat(np.arange(360, 0, -24), 20)
    trades = [(tick, price, 1, 1, price) for tick in range(0, 300, 20)]
    found = efficiency_outcomes(series([price] * 300, value, trades), 20)
    assert (found["rad"], found["rd"]) == pytest.approx((rad, rd), abs=5e-5)


def test_spreads_and_depth():
    found = liquidity_outcomes(
        series([100] * 4, trades=[(1, 100.1, 3, 1, 100), (2, 99.8, 1, -1, 100), (3, 90, 9, 0, 100)])
    )
    assert [found[name] for name in ("quoted_spread_bp", "effective_spread_bp", "depth5_lots", "volume")] == (
        pytest.approx([10, 25, 40, 13])
    )


def test_a_dividend_is_part_of_the_return():
    assert series([100, 98], dividend=[0, 2]).returns == pytest.approx([0])


def test_each_episode_counts_once_at_every_threshold():
    mid = [100] * 30 + [104] * 15 + [100] * 30 + [109] * 40 + [97] * 60 + [106] * 9
    found = fragility_outcomes(series(mid))
    assert [found[f"bubbles{level}"] for level in ("_3pct", "", "_8pct")] == [2, 1, 1]
    assert [found[f"crashes{level}"] for level in ("_7pct", "", "_15pct")] == [1, 1, 0]
    assert found["max_drawdown"] == pytest.approx(12 / 109)


def test_herding_does_not_grow_with_the_batch():
    random, found = np.random.default_rng(1), []
    for size in (2, 12):
        mood = np.repeat(random.choice([0.3, 0.7], 20_000), size)
        sides = np.where(random.random(len(mood)) < mood, "buy", "sell")
        found.append(herding(pd.DataFrame({"tick": np.arange(len(mood)) // size, "asset": 0, "side": sides})))
    assert found == pytest.approx([0.04, 0.04], abs=0.005)


def test_invalid_answers_are_counted_by_cause_and_apart_from_chosen_holds():
    template = marketsim.simulate(marketsim.load_config("llm.share=0.25", "market.ticks=120"), 1).decisions.head(10)
    reasons = [None] * 6 + ["malformed"] * 2 + ["refused"] * 2
    decisions = template.assign(reason=reasons, valid=[r is None for r in reasons], action=["order"] * 5 + ["hold"] * 5)
    found = decision_outcomes(decisions, 0)
    rates = [found[f"llm_{name}_rate"] for name in ("valid", "malformed", "refused", "truncated", "hold")]
    assert rates == [0.6, 0.2, 0.2, 0, 0.1]


def test_gini():
    assert [gini(np.array(wealth, float)) for wealth in ([5, 5], [0, 0, 0, 8], [0, 0])] == [0, 0.75, None]


def test_a_run_has_the_outcomes_that_its_settings_promise_and_each_is_explained():
    cohorts = "llm.cohorts={a:{share:0.5},b:{share:0.5}}"
    config = marketsim.load_config("llm.share=0.25", "llm.forecast=true", "market.ticks=140", cohorts)
    names = outcome_names(config.cells["default"].config)
    assert set(names) == {*marketsim.simulate(config, 1).outcomes, "twin_excess_return"}
    assert [name for name in names if not meaning(name)] == []
