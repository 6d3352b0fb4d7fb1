"""The part of a price's path that the dividend schedule dictates, and that is therefore no news."""

import numpy as np
from numpy.typing import NDArray

from marketsim.config.market import Market


def scheduled_value(market: Market) -> NDArray[np.float64]:
    """For each tick, what is known of the value in advance: all of it with a lifetime, else the accrued interest."""
    if market.value.lifetime:
        return np.repeat(market.value.lifetime.values(market.periods), market.period_ticks)
    return np.power(1 + market.interest_per_tick, np.arange(market.ticks) % market.period_ticks, dtype=np.float64)


def net_of_schedule(prices: NDArray[np.float64], market: Market) -> NDArray[np.float64]:
    """The prices over the scheduled value.

    The value drops when a dividend is paid, and the price follows a few ticks later. Dividing by the new value at
    once would turn that lag into a spike and a crash. So the drop is applied as the price falls, and in full after
    one period.
    """
    schedule, period = scheduled_value(market), market.period_ticks
    padded = np.pad(prices, (0, -len(prices) % period), "edge").reshape(-1, period)
    drops = np.maximum(schedule[period - 1 : -1 : period] / schedule[period::period], 1)
    fallen = padded[:-1, -1:] / np.minimum.accumulate(padded[1:], axis=1)
    still_to_fall = np.clip(drops[:, None] / fallen, 1, drops[:, None])
    return prices / (schedule * np.append(np.ones(period), still_to_fall)[: len(prices)])
