"""How far the price is from value."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marketsim.outcomes.series import AssetSeries, Floats, Outcomes, mean

NAMES = ("tracking_error", "rad", "rd", "lost_value")
LOST_GAP = 0.1
LOST_TICKS = 100


class Periods(NamedTuple):
    """Those with a trade: a period without one has no price."""

    number: NDArray[np.intp]  # From 0.
    price: Floats  # Weighted by volume.
    value: Floats


def period_prices(series: AssetSeries, period_ticks: int) -> Periods:
    trades = series.trades
    period, traded_in = series.measured("tick") // period_ticks, trades["tick"] // period_ticks
    traded = np.flatnonzero(np.bincount(traded_in))
    turnover, lots = (
        np.bincount(traded_in, weights)[traded] for weights in (trades["price"] * trades["lots"], trades["lots"])
    )
    value = np.bincount(period, series.measured("value"))[traded] / np.bincount(period)[traded]
    return Periods(traded, turnover / lots, value)


def period_table(assets: list[AssetSeries], period_ticks: int) -> pd.DataFrame:
    """One row for each asset and period with a trade. An asset's `rad` and `rd` average to its outcomes."""
    tables = []
    for asset, series in enumerate(assets):
        number, price, value = period_prices(series, period_ticks)
        deviation = (price - value) / (mean(value) or 1.0)
        columns = {"asset": asset, "period": number + 1, "price": price, "value": value}
        tables.append(pd.DataFrame({**columns, "rad": np.abs(deviation), "rd": deviation}))
    return pd.concat(tables, ignore_index=True)


def efficiency_outcomes(series: AssetSeries, period_ticks: int) -> Outcomes:
    outcomes: Outcomes = dict.fromkeys(NAMES)
    if series.has_price:
        gaps = (series.prices / series.ticks["value"] - 1)[series.start :]
        last = gaps[-min(LOST_TICKS, math.ceil(len(gaps) / 2)) :]
        outcomes["tracking_error"] = mean(np.abs(gaps))
        outcomes["lost_value"] = bool((last > LOST_GAP).all() or (last < -LOST_GAP).all())
    if len(series.trades["lots"]):
        _, price, value = period_prices(series, period_ticks)
        outcomes["rad"] = float(np.abs(price - value).mean() / value.mean())
        outcomes["rd"] = float((price - value).mean() / value.mean())
    return outcomes
