"""Inference on paired differences, one for each seed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]

EXACT_PAIRS = 16
FLIPS = 19_999
MIN_PAIRS = 6  # With fewer, no sign-flip test can reject at 5%, so no interval is given.
_BLOCK = 2**20  # Numbers in memory at once.
_CONTRASTS_AT_ONCE = 64
_TIE = 1e-12  # Of the sum of the absolute differences. Ties must survive rounding.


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


def pattern_count(pairs: int) -> int:
    """The patterns of signs that a test looks at, the observed one included."""
    return 2 ** max(pairs - 1, 0) if pairs <= EXACT_PAIRS else FLIPS + 1


def smallest_p(pairs: int) -> float:
    return 1 / pattern_count(pairs)


def allowed_patterns(pairs: int, level: float) -> int:
    """How many patterns besides the observed one may be as extreme as it, if the test is to reject."""
    return math.floor(level * pattern_count(pairs) + 1e-9) - 1


def pairs_for_interval(alpha: float) -> int:
    return max(math.ceil(math.log2(2 / alpha)), MIN_PAIRS)


def sign_flip_p(differences: Floats) -> Floats:
    """The two-sided p of each column. It is scipy's `permutation_test`, done for a thousand contrasts at once."""
    pairs, contrasts = differences.shape
    observed = np.abs(differences.sum(axis=0)) - _TIE * np.abs(differences).sum(axis=0)
    extreme, flips = np.ones(contrasts), 1  # The signs as they were observed.
    for signs in sign_blocks(pairs, contrasts):
        extreme += (np.abs(signs @ differences) >= observed).sum(axis=0)
        flips += len(signs)
    return extreme / flips


def sign_flip_bounds(differences: Floats, alpha: float) -> tuple[Floats, Floats]:
    """For each column, the lowest and the highest effect that `sign_flip_p` would not reject; NaN with too few pairs.

    A pattern of signs splits the pairs in two. It is as extreme as the data for exactly those effects that lie between
    the means of the two parts, so the bounds are order statistics of those means (Hartigan, 1969).
    """
    pairs, contrasts = differences.shape
    low, high = np.full((2, contrasts), np.nan)
    if pairs < pairs_for_interval(alpha):
        return low, high
    rank = allowed_patterns(pairs, alpha)
    for start in range(0, contrasts, _CONTRASTS_AT_ONCE):
        chosen = slice(start, start + _CONTRASTS_AT_ONCE)
        blocks = [_part_means(differences[:, chosen], signs) for signs in sign_blocks(pairs, _CONTRASTS_AT_ONCE)]
        smaller, larger = map(np.hstack, zip(*blocks, strict=True))
        low[chosen], high[chosen] = np.partition(smaller, rank)[:, rank], np.partition(larger, -1 - rank)[:, -1 - rank]
    return low, high


def _part_means(differences: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """The smaller and the larger, with a row for each contrast. A pattern with an empty part ties with any effect."""
    means = []
    for part in (signs < 0, signs > 0):
        sums = differences.T @ part.T.astype(np.float64)
        sums[np.abs(sums) <= _TIE / 2 * np.abs(differences).sum(axis=0)[:, None]] = 0
        means.append(sums / np.maximum(part.sum(axis=1), 1))
    smaller, larger, whole = np.minimum(*means), np.maximum(*means), np.ptp(signs, axis=1) == 0
    smaller[:, whole], larger[:, whole] = -np.inf, np.inf
    return smaller, larger


def sign_flip_interval(differences: Floats, alpha: float) -> Interval:
    (low,), (high,) = sign_flip_bounds(differences[:, None], alpha)
    return Interval(float(differences.mean()) if len(differences) else math.nan, low, high)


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


def equivalence_test(differences: Floats, margin: float, alpha: float) -> tuple[float, float, float]:
    """Two one-sided t tests that the mean lies within the margin of 0: p, and the interval that inverts them.

    Its confidence is 1 - 2 alpha. Pairs that do not differ say nothing about how large a rare difference would be, so
    nothing is shown until MIN_PAIRS do.
    """
    if np.count_nonzero(differences) < MIN_PAIRS:
        return 1.0 if len(differences) else math.nan, math.nan, math.nan
    estimate, low, high = t_interval(differences, 2 * alpha)
    if np.ptp(differences) == 0:  # t is then undefined, and only the signs can speak.
        return 0.5 ** len(differences) if abs(estimate) < margin else 1.0, low, high
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return float(special.stdtr(len(differences) - 1, (abs(estimate) - margin) / error)), low, high


def adjusted(p: Floats, method: str) -> Floats:
    """By `holm` or `fdr_bh`. A test that could not be made still counts in its family."""
    if len(p) < 2:
        return p
    from statsmodels.stats.multitest import multipletests

    return np.where(np.isnan(p), np.nan, multipletests(np.nan_to_num(p, nan=1.0), method=method)[1])
