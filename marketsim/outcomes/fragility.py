"""Bubbles, crashes and distress."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from marketsim.outcomes.series import AssetSeries, Floats, Outcomes, streaks

NAMES = ("bubbles", "crashes", "max_drawdown", "halts", "margin_calls", "bankruptcies")
BUBBLE_TICKS = 10
CRASH_TICKS = 20


def fragility_outcomes(series: AssetSeries) -> Outcomes:
    mid = series.measured("mid")
    ratio = mid / series.measured("value")
    halts, _ = streaks(series.ticks["halted"])
    return {
        "bubbles": bubbles(ratio) if series.quoted else None,
        "crashes": crashes(ratio) if series.quoted else None,
        "max_drawdown": max_drawdown(mid) if series.quoted else None,
        "halts": int((halts >= series.warmup).sum()),
        "margin_calls": int(series.measured("margin_calls").sum()),
        "bankruptcies": int(series.measured("bankruptcies").sum()),
    }


def bubbles(price_to_value: Floats, threshold: float = 0.05) -> int:
    _, lengths = streaks(price_to_value > 1 + threshold)
    return int((lengths >= BUBBLE_TICKS).sum())


def crashes(price_to_value: Floats, threshold: float = 0.10) -> int:
    """Ticks that meet the rule within CRASH_TICKS of each other are one episode."""
    padded = np.concatenate([np.zeros(CRASH_TICKS), price_to_value])
    recent_peak = sliding_window_view(padded, CRASH_TICKS + 1).max(axis=1)
    crashing = np.flatnonzero(price_to_value <= recent_peak * (1 - threshold + 1e-12))
    return int((np.diff(crashing, prepend=-CRASH_TICKS - 1) > CRASH_TICKS).sum())


def max_drawdown(prices: Floats) -> float:
    return float((1 - prices / np.maximum.accumulate(prices)).max())
