"""The search and its verdict, on a market whose moments are a known function of its parameters."""

import numpy as np
import pandas as pd
import pytest

from marketsim.analysis.series_moments import Moment
from marketsim.experiments.fitting.markets import Markets, Parameter
from marketsim.experiments.fitting.search import Search
from marketsim.experiments.fitting.verdict import judged

from support.market import config_with

KEYS = ("alone", "one_of_two", "two_of_two", "idle")


def fitted(*, clustering=1.0, trials=12, below=0.04, above=0.04):
    """Returns the search, its verdict, and the seeds that the search used."""
    seeds = set()

    def simulate(runs):
        seeds.update(seed for _, seed in runs)
        rows = [
            {"acf1": free["alone"] ** 2, "abs_acf_sum10": free["one_of_two"] + free["two_of_two"]} for free, _ in runs
        ]
        return pd.DataFrame(rows).assign(one_sided_share=0.0, tracking_error=0.01, lost_value=0.0)

    markets = Markets(config_with().run, {}, [Parameter(key, 0, 0.3, 1, in_logs=False) for key in KEYS])
    moments = [
        Moment("acf1", 0.49, 0.47, 0.51, 0.01),
        Moment("abs_acf_sum10", clustering, clustering - below, clustering + above, 0.02),
    ]
    search = Search(markets, moments, simulate, range(1, 7), trials)
    search.run()
    searched = set(seeds)
    return search, judged(search, markets, moments, simulate), searched


def test_it_finds_what_the_moments_settle_and_names_the_rest():
    search, verdict, seeds = fitted()
    assert search.best.free == pytest.approx(
        {"alone": 0.7, "one_of_two": 0.5, "two_of_two": 0.5, "idle": 0.3}, abs=0.02
    )
    assert (verdict.missed, verdict.loose) == ([], ["one_of_two", "two_of_two", "idle"])
    assert verdict.parameters.loc["alone", ["low", "high"]].tolist() == pytest.approx([0.686, 0.714], abs=0.005)
    assert not seeds & set(verdict.runs.index)
    assert verdict.sentences[1].startswith("The data do not pin down any parameter but alone.")


def test_an_interval_that_was_stretched_to_reach_the_data_is_called_biased():
    _, verdict, _ = fitted(below=0.6, above=0, trials=1)
    assert any("the data's own abs_acf_sum10 lay outside" in sentence for sentence in verdict.sentences)


def test_a_moment_out_of_reach_is_named_with_the_parameters_that_ran_out():
    _, verdict, _ = fitted(clustering=2.5)
    assert verdict.sentences[:2] == [
        "Missed: abs_acf_sum10.",
        "The search stopped at the edge of the range of one_of_two, two_of_two.",
    ]


@pytest.mark.parametrize("trials", [1, 2, 3])
def test_it_keeps_to_its_number_of_trials_and_returns_the_best(trials):
    search, _, _ = fitted(clustering=2.5, trials=trials)
    assert len(search.trials) == trials
    assert search.best.cost == np.min([trial.cost for trial in search.trials])
