"""Stylised facts of a series of returns."""

import numpy as np

from marketsim.outcomes.series import Floats, Outcomes

NAMES = ("volatility_bp", "acf1", "vr5", "excess_kurtosis", "abs_acf_sum10")


def return_outcomes(returns: Floats, ticks_each: int = 1) -> Outcomes:
    """Volatility is given for one tick, however many a return spans."""
    outcomes: Outcomes = dict.fromkeys(NAMES)
    if len(returns) < 2:
        return outcomes
    outcomes["volatility_bp"] = float(returns.std(ddof=1) * 1e4 / ticks_each**0.5)
    if not _varies(returns):
        return outcomes
    squares = (returns - returns.mean()) ** 2
    outcomes["acf1"] = _autocorrelation_sum(returns, 1)
    outcomes["excess_kurtosis"] = float((squares**2).mean() / squares.mean() ** 2 - 3)
    if len(returns) > 5:
        outcomes["vr5"] = float(np.convolve(returns, np.ones(5), "valid").var(ddof=1) / (5 * returns.var(ddof=1)))
    if len(returns) > 10 and _varies(np.abs(returns)):
        outcomes["abs_acf_sum10"] = _autocorrelation_sum(np.abs(returns), 10)
    return outcomes


def _varies(series: Floats) -> bool:
    """By more than rounding error, of which the statistics would be noise."""
    return bool(np.ptp(series) > 1e-13)


def _autocorrelation_sum(series: Floats, lags: int) -> float:
    centred = series - series.mean()
    return float(sum((centred[lag:] * centred[:-lag]).sum() for lag in range(1, lags + 1)) / (centred**2).sum())
