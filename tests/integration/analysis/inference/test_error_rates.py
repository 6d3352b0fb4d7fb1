"""Studies without a true effect, built from real runs."""

import numpy as np
import pytest

import marketsim
from marketsim.analysis.inference.statistics import sign_flip_bounds, sign_flip_p

from support.market import config_with

STUDIES = 2000


@pytest.fixture(scope="module")
def runs():
    config = config_with("baseline=fragile", "market.ticks=300")
    return [marketsim.simulate(config, seed).outcomes for seed in range(3001, 3201)]


@pytest.mark.parametrize("outcome", ["tracking_error", "crashes"])
@pytest.mark.parametrize("pairs", [6, 12, 30])
def test_hypotheses_are_rejected_and_intervals_miss_at_most_six_times_in_a_hundred(runs, outcome, pairs):
    """Both cells of a study are drawn from the same runs."""
    values = np.array([run[outcome] for run in runs], float)
    assert outcome != "crashes" or 0 < (values > 0).mean() < 0.25
    treated, control = np.random.default_rng(pairs).choice(values, (2, pairs, STUDIES))
    low, high = sign_flip_bounds(treated - control, 0.05)
    rejected, covered = (sign_flip_p(treated - control) <= 0.05).mean(), ((low <= 0) & (high >= 0)).mean()
    print(outcome, pairs, (values > 0).mean(), rejected, covered)
    assert rejected <= 0.06
    assert covered >= 0.94
