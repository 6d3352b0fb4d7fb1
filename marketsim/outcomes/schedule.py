"""The part of a price's path that the dividend schedule dictates, and that is therefore no news."""

import numpy as np
from numpy.typing import NDArray

from marketsim.config.market import Market


def net_of_schedule(prices: NDArray[np.float64], market: Market) -> NDArray[np.float64]:
    """The prices over the scheduled value.

    The value drops when a dividend is paid, and the price follows a few ticks later. Dividing by the new value at
    once would turn that lag into a spike and a crash. So the drop is applied as the price falls, and in full after
    one period.
    """
    drops, followed = _drops(prices, market)
    return prices / (market.asset.scheduled_value() * (drops / followed).ravel()[: len(prices)])


def without_scheduled_falls(prices: NDArray[np.float64], market: Market) -> NDArray[np.float64]:
    """The prices with the drops that they followed put back. A price that never moves stays flat."""
    _, followed = _drops(prices, market)
    earlier = np.append(1, followed[:-1, -1].cumprod())
    restored: NDArray[np.float64] = prices * (earlier[:, None] * followed).ravel()[: len(prices)]
    return restored


def _drops(prices: NDArray[np.float64], market: Market) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By what factor the scheduled value dropped as each period began, and the price has followed by each tick.

    Both have a row for each period.
    """
    schedule, period = market.asset.scheduled_value(), market.period_ticks
    drops = np.maximum(np.append(1, schedule[period - 1 : -1 : period] / schedule[period::period]), 1)[:, None]
    padded = np.pad(prices, (0, -len(prices) % period), "edge").reshape(-1, period)
    before = np.append(prices[0], padded[:-1, -1])[:, None]
    return drops, np.clip(before / np.minimum.accumulate(padded, axis=1), 1, drops)
