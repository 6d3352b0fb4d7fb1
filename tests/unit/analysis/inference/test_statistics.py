import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.weightstats import ttost_paired

import marketsim
from marketsim.analysis.inference import power
from marketsim.analysis.inference.statistics import (
    adjusted,
    equivalence_test,
    sign_flip_bounds,
    sign_flip_p,
    smallest_p,
    t_interval,
)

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


def test_equivalence_is_two_one_sided_t_tests_which_its_interval_inverts():
    treated, control = np.random.default_rng(2).normal(size=(2, 12))
    p, low, high = equivalence_test(treated - control, 1.5, 0.05)
    assert p == pytest.approx(ttost_paired(treated, control, -1.5, 1.5)[0])
    assert equivalence_test(treated - control, max(-low, high), 0.05)[0] == pytest.approx(0.05)
    assert equivalence_test(np.ones(6), 0.1, 0.05)[0] == 1


@pytest.mark.parametrize("outcome", ["crashes", "tracking_error"])
@pytest.mark.parametrize("treated", [[0] * 6, [0] * 500, [0] * 29 + [0.001]])
def test_pairs_that_do_not_differ_never_show_equivalence(outcome, treated):
    table = outcomes_of(outcome, control=[0] * len(treated), treated=treated)
    row = marketsim.effect(table, outcome, {"treated": 1, "control": -1}, margin=0.01)
    assert (row["p"], np.isnan(row["ci_low"])) == (1, True)
    assert "too few to show an effect or its absence" in row["flags"]


@pytest.mark.parametrize("pairs", [*range(6, 17), 17, 30])
@pytest.mark.parametrize("alpha", [0.05, 0.1])
def test_the_interval_excludes_0_exactly_when_p_is_at_most_alpha(pairs, alpha):
    random = np.random.default_rng(pairs)
    smooth, tied = random.normal(2 / pairs**0.5, 1, (pairs, 40)), random.integers(-1, 4, (pairs, 40)) / 10
    differences = np.hstack([smooth, -smooth, tied, random.poisson(6 / pairs, (pairs, 40)), np.zeros((pairs, 1))])
    low, high = sign_flip_bounds(differences, alpha)
    rejected = sign_flip_p(differences) <= alpha
    assert ((low > 0) | (high < 0)).tolist() == rejected.tolist()
    assert 0 < rejected.mean() < 1
    for bound, outwards in ((low[:40], -1e-6), (high[:40], 1e-6)):
        assert (sign_flip_p(smooth - bound + outwards) > alpha).all()
        assert (sign_flip_p(smooth - bound - outwards) <= alpha).all()


@pytest.mark.parametrize(("pairs", "alpha", "needed"), [(1, 0.05, 6), (5, 0.05, 6), (5, 0.2, 6), (7, 0.01, 8)])
def test_with_too_few_pairs_the_interval_is_null_with_the_reason(pairs, alpha, needed):
    table = outcomes_of(control=[0] * pairs, treated=range(1, pairs + 1))
    row = marketsim.effect(table, "volatility_bp", {"treated": 1, "control": -1}, alpha=alpha)
    assert np.isnan([row["ci_low"], row["ci_high"]]).all()
    assert (row["estimate"], row["flags"]) == (
        (pairs + 1) / 2,
        f"no interval, since that needs at least {needed} pairs",
    )


@pytest.mark.parametrize("effect", [0.4, 0.9, 1.3])
def test_at_twelve_pairs_power_is_within_five_points_of_the_t_tests(effect):
    studies = np.random.default_rng(7).normal(effect, 1, (12, 4000))
    ours, students = (sign_flip_p(studies) <= 0.05).mean(), (stats.ttest_1samp(studies, 0).pvalue <= 0.05).mean()
    print(ours, students)
    assert ours == pytest.approx(students, abs=0.05)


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
    shown = [
        equivalence_test(study, margin, 0.05)[0] <= 0.05 for study in np.random.default_rng(5).normal(size=(1000, 12))
    ]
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


def test_thousands_of_pairs_are_flipped_in_groups_and_keep_their_error_rate_and_their_precision():
    differences = np.random.default_rng(1).standard_normal((3001, 400))
    p, (low, high) = sign_flip_p(differences), sign_flip_bounds(differences, 0.05)
    assert ((p <= 0.05) == ((low > 0) | (high < 0))).all()
    assert 0.025 < (p <= 0.05).mean() < 0.075
    assert (high - low).mean() == pytest.approx(2 * 1.96 / np.sqrt(3001), rel=0.01)
