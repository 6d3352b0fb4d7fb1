"""A smaller version of benchmarks/adjustment.py, with its coefficients and the first seeds of its pool."""

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.slow


def test_adjusted_intervals_cover_help_a_value_follower_and_cost_the_others_little(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import adjustment

    config = adjustment.design(["amplification"])
    seeds = range(adjustment.FIRST_POOL_SEED, adjustment.FIRST_POOL_SEED + 120)
    pool = adjustment.pools(config, ["value", "trend", "at_random"], seeds)["amplification"]
    found = adjustment.measured(pool, config)
    assert (found["coverage"] >= 0.93).all()
    assert (found["width"] <= 1.15).all()
    assert found.loc["value", "width"] <= found.loc["value", "width_of_tripled_seeds"]
