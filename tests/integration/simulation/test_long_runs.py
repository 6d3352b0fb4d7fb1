"""The baselines hold at any length. None of these seeds was used in tuning."""

import numpy as np
import pandas as pd
import pytest

import marketsim
from marketsim.outcomes.returns import return_outcomes

from support.market import REQUIRED, config_with

slow = pytest.mark.slow


def tenths(seeds, *overrides):
    """The mean over seeds of the outcomes of each tenth of a run."""
    rows = []
    for seed in range(2001, 2001 + seeds):
        ticks = marketsim.simulate(config_with(*overrides), seed).ticks
        ticks["return"] = np.log((ticks["mid"] + ticks["dividend"]) / ticks["mid"].shift())
        for tenth, part in ticks[100:].groupby(ticks["tick"] * 10 // len(ticks)):
            spread_bp = 1e4 * ((part["ask"] - part["bid"]) / part["mid"]).mean()
            error = (part["mid"] / part["value"] - 1).abs().mean()
            facts = return_outcomes(part["return"].to_numpy())
            rows.append({"tenth": tenth, **facts, "quoted_spread_bp": spread_bp, "tracking_error": error})
    means = pd.DataFrame(rows).groupby("tenth").mean()
    print(means.agg(["min", "max"]).T)
    assert len(means) == 10
    return means


@pytest.mark.parametrize(("ticks", "seeds"), [(12_000, 10), pytest.param(60_000, 4, marks=slow)])
def test_every_tenth_of_a_long_run_is_in_the_baselines_ranges(ticks, seeds):
    for outcome, means in tenths(seeds, f"market.ticks={ticks}").items():
        low, high = REQUIRED[outcome]
        assert means.between(low, high or np.inf).all(), outcome


@slow
@pytest.mark.parametrize(("ticks", "seeds"), [(12_000, 10), (60_000, 4)])
def test_with_a_quarter_of_mock_traders_the_price_keeps_to_its_value(ticks, seeds):
    assert tenths(seeds, f"market.ticks={ticks}", "llm.share=0.25")["tracking_error"].max() < 0.015


@slow
def test_the_fragile_market_comes_back_from_every_spiral():
    assert tenths(4, "baseline=fragile", "market.ticks=12000")["tracking_error"].max() < 0.05


@pytest.mark.parametrize("growth", [4.5, 0.25])
def test_a_value_that_moves_far_is_followed(tmp_path, growth):
    """After such a rise, the traders' cash buys a fraction of the lots that it did."""
    levels = np.geomspace(1, growth, 120)
    (tmp_path / "index.csv").write_text("close\n" + "\n".join(f"{level:.6f}" for level in 100 * levels))
    config = marketsim.load_config("market.ticks=1200", "market.value.file={path: index.csv, ticks_per_row: 10}")
    for seed in range(2001, 2011):
        outcomes = marketsim.simulate(config, seed).outcomes
        assert (outcomes["tracking_error"] < 0.03, outcomes["lost_value"]) == (True, False)
