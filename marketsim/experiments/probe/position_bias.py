"""How far the order of the options moves a model's orders, beside how far mispricing does."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from marketsim.experiments.probe.snapshots import Snapshot


@dataclass(frozen=True)
class Shift:
    """The change from one decision to another, over pairs of valid decisions that differ in one thing alone."""

    pairs: int
    lots: float  # Signed: a purchase is positive.
    standard_error: float
    buy_share_before: float
    buy_share_after: float


@dataclass(frozen=True)
class PositionBias:
    """A shift is None if it has fewer than two pairs."""

    untested: str | None  # Why sell was not listed first, if it was not.
    sell_first: Shift | None  # This compares sell listed first with buy listed first.
    mispricing: Shift | None  # This compares value above the price with value as far below it.


def position_bias(
    buy_first: Mapping[Snapshot, int], sell_first: Mapping[Snapshot, int], untested: str | None
) -> PositionBias:
    """The arguments hold the signed lots of the valid decisions under each listing."""
    listings = [(lots, sell_first[snapshot]) for snapshot, lots in buy_first.items() if snapshot in sell_first]
    mirrored = [
        (buy_first[dear], lots)
        for cheap, lots in buy_first.items()
        if cheap.mispricing > 0 and (dear := cheap._replace(mispricing=-cheap.mispricing)) in buy_first
    ]
    return PositionBias(untested, _shift(listings), _shift(mirrored))


def _shift(pairs: list[tuple[int, int]]) -> Shift | None:
    if len(pairs) < 2:
        return None
    changes = [after - before for before, after in pairs]
    return Shift(
        pairs=len(pairs),
        lots=statistics.fmean(changes),
        standard_error=statistics.stdev(changes) / math.sqrt(len(pairs)),
        buy_share_before=statistics.fmean(before > 0 for before, _ in pairs),
        buy_share_after=statistics.fmean(after > 0 for _, after in pairs),
    )
