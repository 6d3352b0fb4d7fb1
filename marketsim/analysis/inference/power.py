"""What a design can detect, in standard deviations of a seed's contrast. Differences are taken to be normal."""

import functools
import math

import numpy as np
from scipy import special

from marketsim.analysis.inference.statistics import EXACT_PAIRS, MIN_PAIRS, allowed_patterns, sign_blocks, smallest_p

POWER = 0.8
STUDIES = 3000
_SIMULATED_PAIRS = 100  # Beyond this the sign-flip test and the t test agree to within the simulation's error.


def fewest_pairs(level: float) -> int | None:
    """The fewest pairs with which a p of `level` is possible at all."""
    return next((pairs for pairs in range(1, EXACT_PAIRS + 2) if smallest_p(pairs) <= level), None)


def upper_sd(sd: float, pairs: int) -> float:
    """The 80% upper confidence limit of a pilot's standard deviation."""
    return sd * math.sqrt((pairs - 1) / special.chdtri(pairs - 1, 0.8))


@functools.cache
def detectable(pairs: int, level: float, equivalence: bool = False) -> float | None:
    """The effect that is found with POWER; for an equivalence test, the margin that is shown when there is none."""
    too_few = pairs < MIN_PAIRS if equivalence else smallest_p(pairs) > level
    if too_few:
        return None
    random = np.random.default_rng(0)
    if equivalence or pairs > _SIMULATED_PAIRS:
        means = random.standard_normal(100 * STUDIES) / math.sqrt(pairs)
        errors = np.sqrt(random.chisquare(pairs - 1, 100 * STUDIES) / (pairs - 1) / pairs)
        critical = special.stdtrit(pairs - 1, 1 - (level if equivalence else level / 2))
        return float(np.quantile(critical * errors + (np.abs(means) if equivalence else -means), POWER))

    # A pattern of signs is as extreme as the data until the effect lifts the means of both its halves above 0.
    # So each simulated study has a smallest effect at which few enough patterns are left for the test to reject.
    flipped = np.concatenate(list(sign_blocks(pairs, 1))) < 0
    allowed = allowed_patterns(pairs, level)
    trivial = flipped.all(axis=1) | ~flipped.any(axis=1)
    flipped, allowed = flipped[~trivial], max(allowed - int(trivial.sum()), 0)
    halves = [(half / half.sum(axis=1, keepdims=True)).T.astype(np.float32) for half in (flipped, ~flipped)]
    thresholds = []
    for noise in random.standard_normal((STUDIES // 100, 100, pairs), np.float32):
        lower_means = np.minimum(noise @ halves[0], noise @ halves[1])
        thresholds.append(-np.partition(lower_means, allowed, axis=1)[:, allowed])
    return float(np.quantile(thresholds, POWER))


def pairs_needed(effect: float, level: float, equivalence: bool = False) -> int | None:
    """The fewest pairs that detect `effect`; None if a million would not."""

    def enough(pairs: int) -> bool:
        return (detectable(pairs, level, equivalence) or math.inf) <= effect

    # The normal approximation always asks for fewer than the tests do, and never for many fewer.
    tails = (1 - level, (1 + POWER) / 2) if equivalence else (1 - level / 2, POWER)
    low = max(math.floor((sum(map(special.ndtri, tails)) / effect) ** 2 * 0.95) - 1, 1)
    high = math.ceil(low * 1.15) + EXACT_PAIRS + 4
    if low > 10**6 or not enough(high):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
