"""Each shock against the same 30 seeds without it."""

import numpy as np
import pytest

import marketsim

from support.market import config_with, fresh_runs

FRAGILE = "baseline=fragile"
NO_LEVERAGE = "population.types.leveraged.leverage=1"
SHORT = "market.ticks=400"  # No draw depends on a run's length, so a longer run is still its control.
BEFORE, DURING, AFTER = slice(0, 299), slice(300, 349), slice(380, 399)


def shock(kind, size, duration=50):
    return f"shocks=[{{kind: {kind}, tick: 300, size: {size}, duration: {duration}}}]"


def paired(shocks, *market):
    """The ticks with and without the shock, which must not differ before it."""
    shocked, control = fresh_runs(*market, shocks, SHORT).ticks, fresh_runs(*market).ticks.loc[:399]
    assert shocked.loc[BEFORE].equals(control.loc[BEFORE])
    return shocked, control


def price_gap(shocked, control, window):
    return np.log(shocked["mid"] / control["mid"]).loc[window].mean()


def clearly_positive(differences):
    """By three standard errors over the seeds."""
    return differences.mean(skipna=False) > 3 * differences.sem()


@pytest.mark.parametrize("size", [0.1, pytest.param(-0.1, marks=pytest.mark.slow)])
def test_a_value_shock_moves_the_price_for_good(size):
    ticks = paired(shock("value", size))
    assert (price_gap(*ticks, DURING) / size > 0).all()
    assert price_gap(*ticks, AFTER).mean() == pytest.approx(np.log1p(size), abs=0.01)


@pytest.mark.parametrize("size", [-0.1, pytest.param(0.1, marks=pytest.mark.slow)])
def test_a_rumour_moves_the_price_part_of_the_way_until_it_is_retracted(size):
    shocked, control = paired(shock("rumour", size))
    assert shocked["value"].equals(control["value"])
    assert (price_gap(shocked, control, DURING) / np.log1p(size)).between(0, 1, inclusive="neither").all()
    assert price_gap(shocked, control, AFTER).mean() == pytest.approx(0, abs=0.01)


def test_a_liquidity_shock_thins_the_book_and_widens_the_spread():
    shocked, control = (ticks.loc[DURING] for ticks in paired(shock("liquidity", 1)))
    assert clearly_positive((shocked["ask"] - shocked["bid"]).mean() - (control["ask"] - control["bid"]).mean())
    assert clearly_positive(sum((control[side] - shocked[side]).mean() for side in ("bid_depth5", "ask_depth5")))


def test_a_selloff_depresses_the_price_for_a_while():
    shocked, control = paired(shock("selloff", 0.15, 30))
    assert shocked["value"].equals(control["value"])
    assert clearly_positive(-price_gap(shocked, control, DURING))
    assert clearly_positive(price_gap(shocked, control, AFTER) - price_gap(shocked, control, DURING))


def test_a_margin_shock_brings_calls_and_forced_sales_lower_the_price():
    """The calls come at once. After them nobody can borrow, so later calls are rarer than in the control."""
    shocked, control = paired(shock("margin", 1), FRAGILE)
    assert clearly_positive((shocked["margin_calls"] - control["margin_calls"]).loc[300])
    assert clearly_positive(-price_gap(shocked, control, DURING))


def test_in_the_fragile_market_a_selloff_causes_margin_calls_in_most_seeds():
    shocked, control = paired(shock("selloff", 0.15, 30), FRAGILE)
    further_calls = (shocked["margin_calls"] - control["margin_calls"]).loc[DURING].sum()
    assert (further_calls > 0).mean() > 0.5


def test_in_the_fragile_market_leverage_deepens_the_drawdown_of_a_selloff():
    def drawdown(*market):
        mids = fresh_runs(*market, shock("selloff", 0.15, 30), SHORT).ticks["mid"].loc[299:]
        return (1 - mids / mids.cummax()).max()

    assert clearly_positive(drawdown(FRAGILE) - drawdown(FRAGILE, NO_LEVERAGE))


def test_a_value_below_one_price_step_prints_no_price_at_or_below_zero():
    config = config_with(shock("value", -0.99999), "output.events=true")
    run = marketsim.simulate(config, 1)
    assert run.ticks["value"].loc[300:].max() < 0.01
    assert min(run.trades["price"].min(), run.ticks[["mid", "bid", "ask"]].min().min()) > 0
    fundamentalists = run.agents.loc[run.agents["policy"] == "fundamentalist", "slot"]
    orders = run.events.query("kind == 'submit' and side != 0")
    assert orders.loc[orders["slot"].isin(fundamentalists), "tick"].max() < 300


def test_good_news_is_no_crash():
    assert fresh_runs(shock("value", 0.15)).outcomes["crashes"].sum() == 0


@pytest.mark.parametrize(
    "size", [pytest.param(-0.1, marks=pytest.mark.slow), pytest.param(-0.2, marks=pytest.mark.slow), -0.3]
)
def test_the_lag_behind_bad_news_is_no_bubble(size):
    outcomes = fresh_runs(shock("value", size)).outcomes
    assert outcomes["bubbles"].sum() == outcomes["lost_value"].sum() == 0
    assert (outcomes["max_drawdown"] > -0.8 * size).all()
