"""How far the price is from value."""

import numpy as np

from marketsim.outcomes.series import AssetSeries, Outcomes, mean

NAMES = ("tracking_error", "rad", "rd")


def efficiency_outcomes(series: AssetSeries, period_ticks: int) -> Outcomes:
    outcomes: Outcomes = dict.fromkeys(NAMES)
    if series.quoted:
        outcomes["tracking_error"] = mean(np.abs(series.measured("mid") / series.measured("value") - 1))
    trades = series.trades
    if len(trades["lots"]):
        period, traded_in = series.measured("tick") // period_ticks, trades["tick"] // period_ticks
        traded = np.unique(traded_in)  # A period without a trade has no price.
        price = np.bincount(traded_in, trades["price"] * trades["lots"])[traded]
        price /= np.bincount(traded_in, trades["lots"])[traded]
        value = np.bincount(period, series.measured("value"))[traded] / np.bincount(period)[traded]
        outcomes["rad"] = float(np.abs(price - value).mean() / value.mean())
        outcomes["rd"] = float((price - value).mean() / value.mean())
    return outcomes
