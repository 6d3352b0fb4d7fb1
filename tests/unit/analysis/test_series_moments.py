import numpy as np
import pytest
from arch.bootstrap import StationaryBootstrap
from arch.data import sp500

from marketsim.analysis.comparison import file_facts
from marketsim.analysis.series_moments import Moment, data_moments, mean_block, stationary_resample
from marketsim.outcomes.returns import return_outcomes

from support.series import normal_returns, saved_prices


def test_the_intervals_of_the_sp500_agree_with_those_of_arch():
    sp500.load().to_csv("sp500.csv")
    facts = file_facts("sp500.csv")
    bootstrap = StationaryBootstrap(mean_block(facts.returns), facts.log_returns, seed=1)
    theirs = bootstrap.conf_int(lambda one: np.array([*return_outcomes(one).values()]), 2000, method="percentile")
    by_name = dict(zip(return_outcomes(facts.log_returns), theirs.T, strict=True))
    for moment in data_moments(facts):
        low, high = by_name[moment.name]
        assert (moment.low, moment.high) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_a_resample_is_made_of_blocks_that_wrap_around():
    positions = stationary_resample(100_000, 50, np.random.default_rng(1))
    assert (np.diff(positions) % 100_000 != 1).mean() == pytest.approx(1 / 50, rel=0.1)
    assert (len(positions), positions.min() >= 0, positions.max() < 100_000) == (100_000, True, True)


def test_a_gap_is_larger_on_the_short_side_of_a_skewed_interval():
    moment = Moment("abs_acf_sum10", 3, low=1.04, high=3.98, error=0.7)
    assert [moment.gap(one) for one in (1.04, 2, 3, 3.98, 4)] == pytest.approx([-1.96, -1, 0, 1.96, 2])
    assert [moment.covers(one) for one in (1, 2, 4, np.nan)] == [False, True, False, False]


def test_a_series_keeps_its_digest_in_another_file_and_loses_it_with_one_other_price():
    returns = normal_returns(300)
    first, copy = saved_prices(returns), saved_prices(returns, "copy.csv")
    returns[7] += 0.0001
    assert first.series_digest == copy.series_digest != saved_prices(returns).series_digest
