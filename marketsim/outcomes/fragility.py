"""Bubbles, crashes and distress."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from marketsim.outcomes.series import AssetSeries, Floats, Outcomes, streaks

BUBBLE_THRESHOLDS = {"bubbles": 0.05, "bubbles_3pct": 0.03, "bubbles_8pct": 0.08}
CRASH_THRESHOLDS = {"crashes": 0.10, "crashes_7pct": 0.07, "crashes_15pct": 0.15}
COUNTS = (*BUBBLE_THRESHOLDS, *CRASH_THRESHOLDS, "halts", "margin_calls", "bankruptcies")
NAMES = (*COUNTS, "max_drawdown")
BUBBLE_TICKS = 10
CRASH_TICKS = 20


def fragility_outcomes(series: AssetSeries) -> Outcomes:
    mid = series.measured("mid")
    ratio = mid / series.measured("value")
    halts, _ = streaks(series.ticks["halted"])
    episodes = {
        **{name: bubbles(ratio, threshold) for name, threshold in BUBBLE_THRESHOLDS.items()},
        **{name: crashes(ratio, threshold) for name, threshold in CRASH_THRESHOLDS.items()},
        "max_drawdown": max_drawdown(mid),
    }
    return {
        **(episodes if series.quoted else dict.fromkeys(episodes)),
        "halts": int((halts >= series.warmup).sum()),
        "margin_calls": int(series.measured("margin_calls").sum()),
        "bankruptcies": int(series.measured("bankruptcies").sum()),
    }


def bubbles(price_to_value: Floats, threshold: float = 0.05) -> int:
    _, lengths = streaks(price_to_value > 1 + threshold)
    return int((lengths >= BUBBLE_TICKS).sum())


def crashes(price_to_value: Floats, threshold: float = 0.10) -> int:
    """Ticks that meet the rule within CRASH_TICKS of each other are one episode."""
    if price_to_value.min() > price_to_value.max() * (1 - threshold + 1e-12):
        return 0
    padded = np.concatenate([np.zeros(CRASH_TICKS), price_to_value])
    recent_peak = sliding_window_view(padded, CRASH_TICKS + 1).max(axis=1)
    crashing = np.flatnonzero(price_to_value <= recent_peak * (1 - threshold + 1e-12))
    return int((np.diff(crashing, prepend=-CRASH_TICKS - 1) > CRASH_TICKS).sum())


def max_drawdown(prices: Floats) -> float:
    return float((1 - prices / np.maximum.accumulate(prices)).max())
