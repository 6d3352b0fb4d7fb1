"""Inference on paired differences, one for each seed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from marketsim.outcomes.series import Floats

EXACT_PAIRS = 16
FLIPS = 19_999
_BLOCK = 2**20  # Numbers in memory at once.


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def t_interval(differences: Floats, alpha: float) -> Interval:
    """NaN for what too few pairs leave undefined."""
    pairs = len(differences)
    estimate = float(differences.mean()) if pairs else math.nan
    if pairs < 2:
        return Interval(estimate, math.nan, math.nan)
    half = float(special.stdtrit(pairs - 1, 1 - alpha / 2) * differences.std(ddof=1) / math.sqrt(pairs))
    return Interval(estimate, estimate - half, estimate + half)


def smallest_p(pairs: int) -> float:
    return min(2 / 2**pairs, 1) if pairs <= EXACT_PAIRS else 1 / (FLIPS + 1)


def sign_flip_p(differences: Floats) -> Floats:
    """The two-sided p of each column. It is scipy's `permutation_test`, done for a thousand contrasts at once."""
    pairs, contrasts = differences.shape
    observed = np.abs(differences.sum(axis=0)) - 1e-12 * np.abs(differences).sum(axis=0)  # Ties survive rounding.
    extreme, flips = np.ones(contrasts), 1  # The signs as they were observed.
    for signs in sign_blocks(pairs, contrasts):
        extreme += (np.abs(signs @ differences) >= observed).sum(axis=0)
        flips += len(signs)
    return extreme / flips


def sign_blocks(pairs: int, width: int) -> Iterator[Floats]:
    """Rows of signs: all patterns but the observed one and the mirror images, or else a seeded sample."""
    rows = max(_BLOCK // max(pairs, width), 1)
    if pairs <= EXACT_PAIRS:
        for start in range(1, 2 ** (pairs - 1), rows):
            patterns = np.arange(start, min(start + rows, 2 ** (pairs - 1)))
            yield 1.0 - 2.0 * ((patterns[:, None] >> np.arange(pairs)) & 1)
        return
    random = np.random.default_rng(pairs)
    for start in range(0, FLIPS, rows):
        yield np.where(random.random((min(rows, FLIPS - start), pairs)) < 0.5, -1.0, 1.0)


def equivalence_p(differences: Floats, margin: float) -> float:
    """Two one-sided t tests that the mean lies within the margin of 0."""
    from statsmodels.stats.weightstats import DescrStatsW

    if len(differences) < 2:
        return math.nan
    if np.ptp(differences) == 0:  # t is then undefined, and only the signs can speak.
        return 0.5 ** len(differences) if abs(differences[0]) < margin else 1.0
    return float(DescrStatsW(differences).ttost_mean(-margin, margin)[0])


def adjusted(p: Floats, method: str) -> Floats:
    """By `holm` or `fdr_bh`. A test that could not be made still counts in its family."""
    if len(p) < 2:
        return p
    from statsmodels.stats.multitest import multipletests

    return np.where(np.isnan(p), np.nan, multipletests(np.nan_to_num(p, nan=1.0), method=method)[1])
