"""Inference on paired differences, one for each seed."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

EXACT_PAIRS = 16
FLIPS = 19_999
MOST_SIGNS = 500
"""More pairs are flipped in this many groups. The test stays exact, and its time no longer grows with the seeds."""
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
    from scipy import special  # A launch with nothing to do imports this module, and need not wait for SciPy.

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
    _, contrasts = differences.shape
    observed = np.abs(differences.sum(axis=0)) - _TIE * np.abs(differences).sum(axis=0)
    extreme, flips = np.ones(contrasts), 1  # The signs as they were observed.
    sums, _ = _in_groups(differences)
    for signs in sign_blocks(len(sums), contrasts):
        extreme += (np.abs(signs @ sums) >= observed).sum(axis=0)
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
    rank, (sums, sizes) = allowed_patterns(pairs, alpha), _in_groups(differences)
    for start in range(0, contrasts, _CONTRASTS_AT_ONCE):
        chosen = slice(start, start + _CONTRASTS_AT_ONCE)
        blocks = [_part_means(sums[:, chosen], sizes, signs) for signs in sign_blocks(len(sums), _CONTRASTS_AT_ONCE)]
        smaller, larger = map(np.hstack, zip(*blocks, strict=True))
        low[chosen], high[chosen] = np.partition(smaller, rank)[:, rank], np.partition(larger, -1 - rank)[:, -1 - rank]
    return low, high


def _in_groups(differences: Floats) -> tuple[Floats, Floats]:
    """The sum and the size of each group of neighbouring pairs with one sign. Up to MOST_SIGNS, each is one pair."""
    if (pairs := len(differences)) <= MOST_SIGNS:
        return differences, np.ones(pairs)
    starts = np.arange(MOST_SIGNS) * pairs // MOST_SIGNS
    return np.add.reduceat(differences, starts), np.diff(starts, append=pairs).astype(np.float64)


def _part_means(differences: Floats, sizes: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """The smaller and the larger, with a row for each contrast. A pattern with an empty part ties with any effect."""
    means = []
    for part in ((signs < 0).astype(np.float64), (signs > 0).astype(np.float64)):
        sums = differences.T @ part.T
        sums[np.abs(sums) <= _TIE / 2 * np.abs(differences).sum(axis=0)[:, None]] = 0
        means.append(sums / np.maximum(part @ sizes, 1))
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
    for start in range(0, FLIPS, rows):
        yield _sampled_signs(pairs)[start : start + rows].astype(np.float64)


@functools.lru_cache(maxsize=2)
def _sampled_signs(pairs: int) -> NDArray[np.int8]:
    random = np.random.default_rng(pairs)
    flipped = np.concatenate([random.random((len(rows), pairs)) < 0.5 for rows in np.array_split(range(FLIPS), 20)])
    return np.where(flipped, np.int8(-1), np.int8(1))


def equivalence_test(differences: Floats, margin: float, alpha: float) -> tuple[float, float, float]:
    """Two one-sided t tests that the mean lies within the margin of 0: p, and the interval that inverts them.

    Its confidence is 1 - 2 alpha. Pairs that do not differ say nothing about how large a rare difference would be, so
    nothing is shown until MIN_PAIRS do.
    """
    from scipy import special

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
