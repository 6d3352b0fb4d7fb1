"""Chooses the coefficients of control variates from free runs, before anybody knows how a model will behave.

Any coefficients leave an estimate unbiased, and decide only how wide its interval is. They are chosen to narrow it most
for the policy that a model is expected to resemble, without widening it much for any other stand-in.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from marketsim.analysis.inference.statistics import MIN_PAIRS, Floats

MOST_WIDENING = 1.15  # Of a stand-in's interval.
_LEAST_GAIN = 1.2  # In variance, for the expected policy.
_MOST_TIES = 0.2  # The share of seeds whose differences may be 0.
_MOST_MISSES = 1.5  # How often an adjusted interval may miss, in multiples of alpha.
_MOST_FURTHER_MISSES = 0.4  # It may also miss this much more often than the unadjusted one.
_RESAMPLED_STUDIES = 4000
_MOST_RESAMPLED_PAIRS = 100


class FittingRuns(NamedTuple):
    """Each array has a row for each fitting seed."""

    on_seed: Floats  # A column for each control variate, as the mean of its redraws.
    one_draw: Floats  # The same from the first draw alone, which is all that a free seed gets.
    differences: Sequence[Floats]  # The contrast under each stand-in, the expected one first. NaN is a null outcome.


class NotAdjustableError(Exception):
    """Its message is the reason, as a clause."""


def fitted_coefficients(runs: FittingRuns, free_seeds: int, pairs: int, alpha: float) -> Floats:
    """`free_seeds` is their number for each of the study's `pairs`."""
    expected, *others = runs.differences
    if np.isnan(expected).any():
        raise NotAdjustableError("its outcome is null in some free runs")
    if np.mean(expected == 0) > _MOST_TIES or np.ptp(expected) == 0:
        raise NotAdjustableError("its cells differ too seldom when a free policy stands in for the model")
    others = [one for one in others if np.isnan(one).mean() < 0.5 and np.nanmax(one) > np.nanmin(one)]
    aim, *limits = (_VarianceRatio(runs, one, free_seeds) for one in (expected, *others))
    coefficients = _constrained_minimum(aim, limits)
    if aim(coefficients) > 1 / _LEAST_GAIN:
        raise NotAdjustableError("its twins share too little of its noise")
    for plain in (expected, *others):
        usual, adjusted = (_miss_rate(one, pairs, alpha) for one in (plain, plain - runs.on_seed @ coefficients))
        if plain is not expected and usual > _MOST_MISSES * alpha:
            continue  # A few wild runs of this stand-in defeat either interval, which says nothing about the twins.
        if adjusted > max(_MOST_MISSES * alpha, usual + _MOST_FURTHER_MISSES * alpha):
            raise NotAdjustableError("its adjusted differences are too skewed in free runs")
    return coefficients


class _VarianceRatio:
    """A seed's variance with some coefficients over that without, the error of the free seeds' mean included."""

    def __init__(self, runs: FittingRuns, differences: Floats, free_seeds: int) -> None:
        known = ~np.isnan(differences)
        covariance = np.cov(np.column_stack([differences, runs.on_seed])[known], rowvar=False)
        self.shared = covariance[0, 1:] / covariance[0, 0]
        self._own = (covariance[1:, 1:] + np.cov(runs.one_draw[known], rowvar=False) / free_seeds) / covariance[0, 0]

    def __call__(self, coefficients: Floats) -> float:
        return float(1 - 2 * self.shared @ coefficients + coefficients @ self._own @ coefficients)


def _constrained_minimum(aim: _VarianceRatio, limits: list[_VarianceRatio]) -> Floats:
    """The problem is convex, and 0 is within every limit. Rounding keeps other machines' last digits out of a plan."""
    from scipy.optimize import NonlinearConstraint, minimize

    room = NonlinearConstraint(lambda found: [one(found) for one in limits], -np.inf, MOST_WIDENING**2)
    start = np.zeros(len(aim.shared))
    best = minimize(aim, start, method="SLSQP", constraints=[room] if limits else [], options={"ftol": 1e-9})
    return np.asarray(best.x.round(3) if best.success else start, np.float64)


def _miss_rate(differences: Floats, pairs: int, alpha: float) -> float:
    """In studies resampled from these seeds. The t interval suffers from skew as the sign-flip interval does."""
    known, pairs = differences[~np.isnan(differences)], min(max(pairs, MIN_PAIRS), _MOST_RESAMPLED_PAIRS)
    studies = known[np.random.default_rng(0).integers(len(known), size=(_RESAMPLED_STUDIES, pairs))]
    half = special.stdtrit(pairs - 1, 1 - alpha / 2) * studies.std(axis=1, ddof=1) / np.sqrt(pairs)
    return float(np.mean(np.abs(studies.mean(axis=1) - known.mean()) > half))
