import numpy as np
import pytest

from marketsim.config.contradictions import contradictions
from marketsim.experiments.fitting.markets import markets_for

from support.market import config_with
from support.series import normal_returns, saved_prices


def markets_of(count, volatility_bp):
    returns = normal_returns(count)
    returns *= volatility_bp / 1e4 / returns.std(ddof=1)
    return markets_for(saved_prices(returns - returns.mean()), config_with().run)


@pytest.mark.parametrize(
    ("count", "volatility_bp", "returns", "price_step"),
    [(250, 100, 250, 0.01), (5030, 120, 5030, 0.001), (12_000, 3, 10_000, 0.001), (5000, 401, 2487, 0.0001)],
)
def test_a_run_is_as_long_as_the_series_up_to_the_limits(count, volatility_bp, returns, price_step):
    markets = markets_of(count, volatility_bp)
    assert (markets.returns, markets.config({}).market.price_step) == (returns, price_step)


@pytest.mark.parametrize(("count", "volatility_bp"), [(250, 0.051), (10_000, 0.051), (10_000, 199), (500, 999)])
def test_the_ends_of_every_range_give_valid_settings(count, volatility_bp):
    markets = markets_of(count, volatility_bp)
    assert all(0 < one.start_position < 1 for one in markets.parameters)
    for position in (0, 1):
        assert not list(contradictions(markets.config(markets.free(np.full(len(markets.parameters), position)))))


def test_fees_and_interest_shrink_with_a_calm_series_and_never_grow():
    calm, wild = (markets_of(300, volatility_bp).config({}).market for volatility_bp in (1.7, 170))
    assert (calm.fees.taker_bp, calm.interest_per_tick) == (0.1, 0.000005)
    assert (wild.fees.taker_bp, wild.interest_per_tick) == (1, 0.00005)
