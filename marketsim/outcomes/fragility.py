"""Bubbles, crashes and distress.

Episodes are found once, at the lowest threshold, and each threshold counts those that reach it. A higher threshold
therefore cannot split one episode into two.
"""

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from marketsim.outcomes.series import AssetSeries, Floats, Outcomes, streaks

BUBBLE_THRESHOLDS = {"bubbles": 0.05, "bubbles_3pct": 0.03, "bubbles_8pct": 0.08}
CRASH_THRESHOLDS = {"crashes": 0.10, "crashes_7pct": 0.07, "crashes_15pct": 0.15}
COUNTS = (*BUBBLE_THRESHOLDS, *CRASH_THRESHOLDS, "halts", "margin_calls", "bankruptcies")
NAMES = (*COUNTS, "max_drawdown")
BUBBLE_TICKS = 10
CRASH_TICKS = 20
_ROUNDING = 1e-12


def fragility_outcomes(series: AssetSeries) -> Outcomes:
    halts, _ = streaks(series.ticks["halted"])
    outcomes: Outcomes = {
        **dict.fromkeys(NAMES),
        "halts": int((halts >= series.warmup).sum()),
        "margin_calls": int(series.measured("margin_calls").sum()),
        "bankruptcies": int(series.measured("bankruptcies").sum()),
    }
    if not series.has_price:
        return outcomes
    # A fall counts as far as it is one both of the price itself and net of the dividend schedule.
    prices, net_prices = series.prices[series.start :], series.net_prices[series.start :]
    outcomes["max_drawdown"] = float(np.minimum(drawdowns(prices), drawdowns(net_prices)).max())
    # Most runs reach neither lowest threshold, and are spared the search for episodes.
    outcomes |= dict.fromkeys([*BUBBLE_THRESHOLDS, *CRASH_THRESHOLDS], 0)
    if (series.prices / series.ticks["value"]).max() > 1 + min(BUBBLE_THRESHOLDS.values()):
        outcomes |= _bubbles(_overpricing(series))
    if drawdowns(prices).max() >= min(CRASH_THRESHOLDS.values()) - _ROUNDING:
        outcomes |= _crashes(np.minimum(_recent_falls(prices), _recent_falls(net_prices)))
    return outcomes


def drawdowns(prices: Floats) -> Floats:
    return 1 - prices / np.maximum.accumulate(prices)


def _overpricing(series: AssetSeries) -> Floats:
    """How far the price is above value, less the lag behind bad news that it has yet to follow.

    The lag grows when a fall of the value widens the gap, and shrinks with the gap. It is measured on the highest price
    of the last BUBBLE_TICKS, so that a rebound on the way down is no bubble either.
    """
    first, schedule = series.first_price_tick, series.market.asset.scheduled_value() if series.market else 1.0
    prices, values = series.net_prices[first:], (series.ticks["value"] / schedule)[first:]
    gaps, bad_news = np.log(_recent_highs(prices, BUBBLE_TICKS) / values), np.maximum(-np.diff(np.log(values)), 0)
    lags = itertools.accumulate(
        zip(np.minimum(np.diff(gaps), bad_news).tolist(), gaps[1:].tolist(), strict=True),
        lambda lag, now: max(min(lag + now[0], now[1]), 0.0),
        initial=0.0,
    )
    overpricing: Floats = np.minimum(prices / values, np.exp(gaps - np.fromiter(lags, np.float64))) - 1
    return overpricing[series.start - first :]


def _bubbles(overpricing: Floats) -> Outcomes:
    episodes, _ = streaks(overpricing > min(BUBBLE_THRESHOLDS.values()) + _ROUNDING)
    counts: Outcomes = {}
    for name, threshold in BUBBLE_THRESHOLDS.items():
        starts, lengths = streaks(overpricing > threshold + _ROUNDING)
        counts[name] = len(set(np.searchsorted(episodes, starts[lengths >= BUBBLE_TICKS], "right")))
    return counts


def _recent_falls(prices: Floats) -> Floats:
    """From the highest price of the last CRASH_TICKS. A swept book moves the midpoint for one tick; that is no fall."""
    lasting: Floats = np.median(sliding_window_view(np.pad(prices, 1, "reflect"), 3), axis=1)
    return 1 - lasting / _recent_highs(lasting, CRASH_TICKS + 1)


def _recent_highs(prices: Floats, ticks: int) -> Floats:
    highs: Floats = sliding_window_view(np.pad(prices, (ticks - 1, 0), "edge"), ticks).max(axis=1)
    return highs


def _crashes(falls: Floats) -> Outcomes:
    """Ticks that meet the lowest threshold within CRASH_TICKS of each other are one episode."""
    crashing = np.flatnonzero(falls >= min(CRASH_THRESHOLDS.values()) - _ROUNDING)
    starts = crashing[np.diff(crashing, prepend=-CRASH_TICKS - 1) > CRASH_TICKS]
    depths = np.maximum.reduceat(falls, starts)
    return {name: int((depths >= threshold - _ROUNDING).sum()) for name, threshold in CRASH_THRESHOLDS.items()}
