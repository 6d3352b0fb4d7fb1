import numpy as np
import pytest

from marketsim.analysis.inference.control_variates import (
    MOST_WIDENING,
    FittingRuns,
    NotAdjustableError,
    fitted_coefficients,
)

LUCK, OTHER_LUCK, NOISE = np.random.default_rng(1).standard_normal((3, 2000))


def fitted(*differences, twin=LUCK, free_seeds=1000):
    (coefficient,) = fitted_coefficients(FittingRuns(twin[:, None], twin[:, None], differences), free_seeds, 12, 0.05)
    return coefficient


def test_the_coefficient_is_the_regression_slope_shrunk_by_the_error_of_the_twins_mean():
    assert fitted(2 * LUCK + NOISE) == pytest.approx(2, abs=0.05)
    assert fitted(2 * LUCK + NOISE, free_seeds=4) == pytest.approx(2 / (1 + 1 / 4), abs=0.05)


def test_a_stand_in_that_shares_no_luck_limits_the_coefficient():
    coefficient = fitted(LUCK + 0.2 * NOISE, OTHER_LUCK)
    assert 0.4 < coefficient < 0.7
    assert np.std(OTHER_LUCK - coefficient * LUCK) / np.std(OTHER_LUCK) == pytest.approx(MOST_WIDENING, abs=0.002)


def test_a_stand_in_that_is_mostly_null_or_constant_sets_no_limit():
    assert fitted(LUCK + NOISE, np.full(2000, np.nan), np.zeros(2000)) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("differences", "reason"),
    [
        (0.1 * LUCK + NOISE, "too little"),
        (np.where(NOISE > 2, np.nan, LUCK), "null"),
        (np.where(LUCK > 1.5, 1.0, 0.0), "too seldom"),
        (10 * LUCK + np.exp(NOISE), "too skewed"),
    ],
)
def test_what_twins_would_not_help_or_would_mislead_about_is_not_adjusted(differences, reason):
    with pytest.raises(NotAdjustableError, match=reason):
        fitted(differences)
