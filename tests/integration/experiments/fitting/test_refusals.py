"""Whatever `fit` refuses, it refuses before Ray starts and before it saves a search."""

from pathlib import Path

import numpy as np
import pytest

from support.launching import write
from support.series import normal_returns, saved_prices


@pytest.fixture
def refused(command):
    saved_prices(normal_returns(250))

    def refusal(*arguments):
        printed = command("fit", *arguments, status=2)
        assert not Path("results/fits").exists()
        return printed

    return refusal


@pytest.mark.parametrize(
    ("returns", "words"),
    [
        (normal_returns(249), "too short to fit: it gives 249 returns, and fewer than 250"),
        (np.zeros(300), "varies too little"),
        (normal_returns(300, 1500), "a market can be fitted to 0.05 to 1,000"),
    ],
)
def test_a_series_that_cannot_be_fitted(refused, returns, words):
    saved_prices(returns, "other.csv")
    assert words in refused("other.csv", "--name", "mine")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--name", "Fragile"], "a baseline fragile ships with marketsim"),
        (["--name", "../mine"], "has to work as baseline=NAME"),
        (["--name", "null"], "has to work as baseline=NAME"),
        (["--name", "mine", "--interval", "5"], "--interval would have no effect"),
        (["--name", "mine", "--column", "open"], "open"),
        (["--name", "mine", "market.ticks=600"], "cannot use market.ticks=600"),
        (["--name", "mine", "ray.workers=0"], "ray.workers"),
        (["--name", "mine", "--config-dir", "prices.csv"], "no writable folder"),
    ],
)
def test_bad_options(refused, arguments, words):
    assert words in refused("prices.csv", *arguments)


def test_a_baseline_of_the_users_own_is_never_replaced(refused, tmp_path):
    own = write(tmp_path, "conf/baseline/mine.yaml", "defaults: [fragile]\n")
    assert "did not come from this fit" in refused("prices.csv", "--name", "mine", "--restart")
    assert own.read_text() == "defaults: [fragile]\n"
