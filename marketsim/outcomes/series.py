"""One asset's rows of the frames, as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Outcomes = dict[str, float | None]
"""None where an outcome is undefined."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class AssetSeries:
    ticks: Columns  # The whole run, so that a position is a tick.
    trades: Columns  # After the warm-up.
    warmup: int

    def measured(self, column: str) -> NDArray[Any]:
        return self.ticks[column][self.warmup :]

    @property
    def two_sided(self) -> Flags:
        quoted: Flags = ~np.isnan(self.ticks["bid"] + self.ticks["ask"])
        return quoted

    @property
    def quoted(self) -> bool:
        """Without any two-sided quote the midpoint is a placeholder, and says nothing about the market."""
        return bool(self.two_sided[self.warmup :].any())

    @property
    def first_return_tick(self) -> int:
        return max(self.warmup, 1)

    @property
    def returns(self) -> Floats:
        mid, start = self.ticks["mid"], self.first_return_tick
        returns: Floats = np.log((mid[start:] + self.ticks["dividend"][start:]) / mid[start - 1 : -1])
        return returns


def split_by_asset(ticks: pd.DataFrame, trades: pd.DataFrame, warmup: int) -> list[AssetSeries]:
    by_tick, by_trade = _columns(ticks), _columns(trades)
    return [
        AssetSeries(
            _rows(by_tick, by_tick["asset"] == asset),
            _rows(by_trade, (by_trade["asset"] == asset) & (by_trade["tick"] >= warmup)),
            warmup,
        )
        for asset in range(by_tick["asset"].max() + 1)
    ]


def mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if len(values) else None


def streaks(flags: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The start and the length of each unbroken stretch of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2]


def _columns(frame: pd.DataFrame) -> Columns:
    return {str(name): column.to_numpy() for name, column in frame.items()}


def _rows(columns: Columns, chosen: Flags) -> Columns:
    return {name: column[chosen] for name, column in columns.items()}
