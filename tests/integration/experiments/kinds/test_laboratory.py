"""The laboratory markets, and the shipped robustness and laboratory designs."""

import functools
import json

import numpy as np
import pytest

import marketsim
from marketsim.experiments.planning.cost import estimate
from marketsim.experiments.planning.design_check import arithmetic_check
from marketsim.experiments.planning.workload import plan_work
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace

from support import launching

LABORATORIES = ["ssw", "constant_value"]
ROBUSTNESS = [f"robustness_{name}" for name in ("prompts", "information", "memory", "models")]


@functools.cache
def dry_run(design):
    return marketsim.load_config(f"+design={design}", "provider=mock")


def run(design, cell, seed=1):
    return marketsim.simulate(dry_run(design), seed, cell)


def test_the_value_falls_from_360_to_24_in_ssw_and_stays_14_in_constant_value():
    assert run("ssw", "control").ticks["value"].tolist() == [value for value in range(360, 0, -24) for _ in range(20)]
    assert set(run("constant_value", "control").ticks["value"]) == {14}


@pytest.mark.parametrize("design", LABORATORIES)
def test_fundamentalists_trade_near_value_and_trend_followers_raise_rad(design):
    alone, mixed = (
        np.array([run(design, cell, seed).outcomes["rad"] for seed in range(1, 7)])
        for cell in ("control", "trend_followers")
    )
    assert alone.max() < 0.05
    assert (mixed > alone).all()
    assert mixed.mean() > 5 * alone.mean()


@pytest.mark.parametrize("design", LABORATORIES)
def test_a_market_of_mock_traders_alone_trades_in_most_periods(design):
    done = run(design, "all")
    assert set(done.agents["policy"]) == {"llm"}
    assert len(done.periods) >= 12
    assert done.outcomes["rad"] < 0.1


@pytest.mark.parametrize(
    ("design", "endowments", "dividends", "interest", "redemption"),
    [
        ("ssw", [(225, 3), (585, 2), (945, 1)] * 3, (0, 8, 28, 60), 0, 0),
        ("constant_value", [(42, 3)] * 9, (0.4, 1.0), 0.05, 14),
    ],
)
def test_final_wealth_is_what_the_trades_and_fifteen_payments_come_to(
    design, endowments, dividends, interest, redemption
):
    done = run(design, "control")
    ended = Simulation(done.config, done.seed)
    ended.advance()
    last = ended.final_payments[0] * done.config.market.price_step / done.manifest["cash_per_step"] - redemption
    paid = [*done.ticks["dividend"][20::20], last]
    assert len(paid) == 15
    assert {round(dividend, 9) for dividend in paid} <= set(dividends)

    cash, lots = np.array(endowments, float).T
    idle_cash, idle_lots = cash.copy(), lots.copy()
    for period, dividend in enumerate(paid):
        for trade in done.trades[done.trades["tick"] // 20 == period].itertuples():
            for slot, bought in ((trade.buyer, trade.lots), (trade.seller, -trade.lots)):
                cash[slot] -= bought * trade.price
                lots[slot] += bought
        cash = cash * (1 + interest) + lots * dividend
        idle_cash = idle_cash * (1 + interest) + idle_lots * dividend
    assert len(done.trades) > 100
    assert done.agents["final_wealth"].tolist() == pytest.approx(cash + lots * redemption, abs=1e-4)
    assert done.agents["holding_wealth"].tolist() == pytest.approx(idle_cash + idle_lots * redemption, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("design", [*ROBUSTNESS, *LABORATORIES])
def test_a_design_is_affordable_matched_and_could_reject_with_two_seeds_lost(design):
    config = marketsim.load_config(f"+design={design}")
    costs = estimate(plan_work([config], Workspace.find()))
    assert 0 < costs.usd_expected < config.gateway.ceiling_usd == 40
    assert arithmetic_check(config, len(config.seed_list) - 2).can_reject
    treated = [cell for cell in config.cells.values() if cell.config.calls_model]
    assert len(treated) >= 3
    for cell in treated:
        original = cell.config.llm.model_copy(update={"policy": "original"})
        twin = cell.config.model_copy(update={"llm": original})
        assert config.cells[cell.versus].config.result_settings() == twin.result_settings()


@pytest.mark.slow
@pytest.mark.parametrize("design", [*ROBUSTNESS, *LABORATORIES])
def test_a_design_runs_with_the_mock_and_is_priced_for_a_hosted_model(design, tmp_path):
    launching.marketsim(tmp_path, "run", f"+design={design}", "provider=mock", "seeds=2", "name=dry")
    study = launching.study(tmp_path, "dry")
    assert len(study.outcomes) == 2 * len(study.config.cells)
    assert not study.outcomes["no_trades"].any()
    assert study.effects.dropna(subset="hypothesis")["pairs"].tolist() == [2, 2, 2, 2]
    assert 0 < json.loads(launching.marketsim(tmp_path, "budget", f"+design={design}", "--json"))["usd_expected"] < 40
