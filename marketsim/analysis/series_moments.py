"""What a fit aims at: the moments of a series, and how far each could be from the truth by chance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from marketsim.analysis.comparison import FileFacts
from marketsim.errors import InputError
from marketsim.outcomes.returns import NAMES, return_outcomes
from marketsim.store.studies import Study

MIN_RETURNS = 250
MAX_RETURNS = 1_000_000
SPREAD = "quoted_spread_bp"
Z_95 = 1.96
_BLOCKS = 20  # A block must be long beside a cluster of volatility, and a resample must have enough of them.
_SHORTEST_BLOCK = 25
_LEAST_ERROR = 0.005  # A spread that is always one price step has no error, and would outweigh all else.

# The search measures these in logs, where they respond more evenly to the parameters. Each is positive after its shift.
_LOG_SHIFTS = {"volatility_bp": 0.0, "vr5": 0.0, "excess_kurtosis": 3.0, SPREAD: 0.0}


@dataclass(frozen=True)
class Moment:
    name: str
    value: float
    low: float  # With `high`, the 95% interval.
    high: float
    error: float  # The standard error, on the scale of `_search_scale`.

    def gap(self, simulated: float) -> float:
        """In standard errors of the data. A skewed interval has a smaller one on its short side."""
        centre = _search_scale(self.name, self.value)
        bound = _search_scale(self.name, self.high if simulated > self.value else self.low)
        return (_search_scale(self.name, simulated) - centre) / max(abs(bound - centre) / Z_95, self.error / 2)

    def covers(self, simulated: float) -> bool:
        return self.low <= simulated <= self.high


def data_moments(facts: FileFacts) -> list[Moment]:
    """The intervals are percentiles of a stationary block bootstrap, with a fixed seed."""
    _require_fittable(facts)
    names = [*NAMES, *([] if facts.spreads_bp is None else [SPREAD])]
    random, count = np.random.default_rng(0), facts.returns
    resamples = [
        _measure(facts, stationary_resample(count, mean_block(count), random))
        for _ in range(min(max(20_000_000 // count, 200), 2000))
    ]
    moments = []
    for name in names:
        value, drawn = facts.outcomes[name], [one for resample in resamples if (one := resample[name]) is not None]
        if value is None or len(drawn) < 0.95 * len(resamples):
            raise InputError(f"{facts.path} varies too little for {name} to be measured, so no market can be fitted")
        low, high = np.quantile(drawn, [0.025, 0.975])
        error = float(np.std([_search_scale(name, one) for one in drawn]))
        # Joining blocks breaks clusters, which in a short series can push the percentiles past the series' own value.
        low, high = (float(f"{bound:.4g}") for bound in (min(low, value), max(high, value)))
        moments.append(Moment(name, value, low, high, max(error, _LEAST_ERROR)))
    return moments


def fitted_moments(facts: FileFacts, study: Study) -> list[Moment]:
    """Those of this series, if the study's baseline was fitted to it. It then has their intervals as its targets."""
    targets = {name: (target.low, target.high) for name, target in study.config.targets.items()}
    try:
        moments = data_moments(facts) if targets.keys() >= set(NAMES) else []
    except InputError:  # No baseline can have been fitted to this series.
        return []
    return moments if all(targets.get(one.name) == (one.low, one.high) for one in moments) else []


def mean_block(returns: int) -> int:
    return max(returns // _BLOCKS, _SHORTEST_BLOCK)


def stationary_resample(count: int, block: float, random: np.random.Generator) -> NDArray[np.int64]:
    """Positions in blocks of geometric length with mean `block`, which wrap around at the end (Politis and Romano)."""
    firsts = np.flatnonzero(np.r_[True, random.random(count - 1) < 1 / block])
    shifts = random.integers(count, size=len(firsts))
    return (np.arange(count) + np.repeat(shifts, np.diff(firsts, append=count))) % count


def _measure(facts: FileFacts, positions: NDArray[np.int64]) -> Mapping[str, float | None]:
    outcomes = return_outcomes(facts.log_returns[positions])
    if facts.spreads_bp is not None:
        spreads = facts.spreads_bp[positions]
        quoted = spreads[~np.isnan(spreads)]
        outcomes[SPREAD] = float(quoted.mean()) if len(quoted) else None
    return outcomes


def _search_scale(name: str, value: float) -> float:
    return math.log(max(value + _LOG_SHIFTS[name], 1e-9)) if name in _LOG_SHIFTS else value


def _require_fittable(facts: FileFacts) -> None:
    is_book = facts.spreads_bp is not None
    if facts.returns < MIN_RETURNS:
        remedy = (
            "lower --interval or --skip"
            if is_book
            else "use a longer or a more frequent series, or widen --start and --end"
        )
        raise InputError(
            f"{facts.path} is too short to fit: it gives {facts.returns} returns, and fewer than {MIN_RETURNS} say "
            f"too little about tails and clustering; {remedy}"
        )
    if facts.returns > MAX_RETURNS:
        remedy = "raise --interval" if is_book else "choose a part with --start and --end"
        raise InputError(f"{facts.path} gives {facts.returns:,} returns, over the limit of {MAX_RETURNS:,}; {remedy}")
