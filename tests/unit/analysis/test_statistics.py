import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.weightstats import ttost_paired

import marketsim
from marketsim.analysis import power
from marketsim.analysis.statistics import adjusted, equivalence_p, sign_flip_p, smallest_p, t_interval

from support.studies import outcomes_of


def p_of(differences):
    return sign_flip_p(np.array(differences, float)[:, None])[0]


def scipy_p(differences, **options):
    return stats.permutation_test((differences,), np.mean, permutation_type="samples", **options).pvalue


@pytest.mark.parametrize(
    ("differences", "p"),
    [([1, 2, 3, 4, 5, 6, 7], 0.015625), ([-1, 2, 3, 4, 5, 6, 7], 0.03125), ([0, 0, 1, 2, 3, 4, 5], 0.0625), ([3], 1)],
)
def test_exact_p(differences, p):
    assert p_of(differences) == p


@pytest.mark.parametrize("pairs", [2, 5, 12, 16])
def test_estimate_interval_and_exact_p_are_scipys(pairs):
    random = np.random.default_rng(pairs)
    for differences in (random.normal(0.5, 1, pairs), random.integers(-2, 5, pairs) / 10 + 0.1 * np.eye(pairs)[0]):
        assert p_of(differences) == pytest.approx(scipy_p(differences, n_resamples=np.inf))
        expected = stats.ttest_1samp(differences, 0).confidence_interval(0.95)
        assert t_interval(differences, 0.05) == pytest.approx((differences.mean(), *expected))


def test_beyond_sixteen_pairs_p_is_a_seeded_sample_that_other_contrasts_do_not_change():
    differences = np.random.default_rng(1).normal(0.4, 1, (17, 300))
    assert p_of(differences[:, 0]) == sign_flip_p(differences)[0]
    assert p_of(differences[:, 0]) == pytest.approx(scipy_p(differences[:, 0], n_resamples=np.inf), abs=0.01)
    assert p_of(range(1, 31)) == smallest_p(30) == 1 / 20_000


def test_equivalence_is_two_one_sided_t_tests():
    treated, control = np.random.default_rng(2).normal(size=(2, 12))
    assert equivalence_p(treated - control, 1.5) == pytest.approx(ttost_paired(treated, control, -1.5, 1.5)[0])
    assert equivalence_p(np.zeros(6), 0.1) == 1 / 64
    assert equivalence_p(np.ones(6), 0.1) == 1


def test_adjustments():
    p = np.array([0.01, 0.04, 0.03])
    assert adjusted(p, "holm") == pytest.approx([0.03, 0.06, 0.06])
    assert adjusted(p, "fdr_bh") == pytest.approx(stats.false_discovery_control(p))
    assert adjusted(np.array([0.01, np.nan]), "holm") == pytest.approx([0.02, np.nan], nan_ok=True)


@pytest.mark.parametrize("pairs", [12, 30])
def test_with_no_effect_about_five_percent_of_studies_reject(pairs):
    skewed = np.random.default_rng(3).lognormal(size=(2, pairs, 1000))
    assert 0.03 <= (sign_flip_p(skewed[0] - skewed[1]) <= 0.05).mean() <= 0.07


@pytest.mark.parametrize(("pairs", "level"), [(7, 0.05), (12, 0.05 / 3), (30, 0.01), (120, 0.05)])
def test_the_minimum_detectable_effect_is_found_four_times_in_five(pairs, level):
    studies = np.random.default_rng(4).normal(power.detectable(pairs, level), 1, (pairs, 1000))
    assert (sign_flip_p(studies) <= level).mean() == pytest.approx(0.8, abs=0.04)


def test_the_smallest_margin_is_shown_four_times_in_five():
    margin = power.detectable(12, 0.05, equivalence=True)
    shown = [equivalence_p(study, margin) <= 0.05 for study in np.random.default_rng(5).normal(size=(1000, 12))]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.04)


def test_seeds_needed_is_the_first_count_that_detects_the_effect():
    needed = power.pairs_needed(1.5, 0.05)
    assert power.detectable(needed, 0.05) <= 1.5 < power.detectable(needed - 1, 0.05)
    assert power.pairs_needed(100, 0.05 / 15) == power.fewest_pairs(0.05 / 15) == 10
    assert power.pairs_needed(0.1, 0.05) == pytest.approx(787, abs=8)  # The t test's textbook figure.


def test_a_pilots_upper_limit_covers_the_true_spread_four_times_in_five():
    pilots = np.random.default_rng(6).normal(size=(4000, 6)).std(axis=1, ddof=1)
    assert np.mean([power.upper_sd(sd, 6) >= 1 for sd in pilots]) == pytest.approx(0.8, abs=0.02)


def test_effect_from_python():
    table = outcomes_of(control=[1] * 7, treated=[2, 3, 4, 5, 6, 7, 8])
    found = marketsim.effect(table, "volatility_bp", {"treated": 1, "control": -1})
    assert (found["pairs"], found["estimate"], found["p"]) == (7, 4, 0.015625)
    with pytest.raises(marketsim.InputError, match="did you mean treated"):
        marketsim.effect(table, "volatility_bp", {"treatd": 1, "control": -1})
    with pytest.raises(marketsim.InputError, match="must sum to 0"):
        marketsim.effect(table, "volatility_bp", {"treated": 1, "control": 1})
