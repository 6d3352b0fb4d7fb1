"""The baseline that `python -m benchmarks.fit` wrote, on seeds that neither its search nor its verdict used."""

import numpy as np
import pandas as pd
import pytest
from arch.data import sp500

import marketsim
from marketsim.analysis.comparison import file_facts
from marketsim.analysis.series_moments import data_moments

from support.paths import FIXTURES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def runs():
    """Each one's outcomes and ticks."""
    config = marketsim.load_config("baseline=sp500", config_dir=FIXTURES / "fitted")
    made = (marketsim.simulate(config, seed) for seed in range(2001, 2041))
    return [(dict(run.outcomes), run.ticks) for run in made]


def test_volatility_and_three_more_moments_are_inside_the_intervals_of_the_data(runs):
    sp500.load().to_csv("sp500.csv")
    means = pd.DataFrame([outcomes for outcomes, _ in runs], dtype=float).mean()
    inside = {moment.name for moment in data_moments(file_facts("sp500.csv")) if moment.covers(means[moment.name])}
    assert "volatility_bp" in inside
    assert len(inside) >= 4


def test_it_is_a_sound_market_to_its_end(runs):
    for outcomes, ticks in runs:
        last = ticks.tail(1000)
        assert outcomes["one_sided_share"] < 0.02
        assert abs(np.log(last["mid"] / last["value"]).mean()) < 0.02
        assert 0.001 / ticks["mid"].min() < 0.001  # A price step stays under a tenth of a typical move.
