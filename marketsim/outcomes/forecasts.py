"""How well the models forecast the price at their next decision, and whether they traded on it."""

import numpy as np
import pandas as pd

from marketsim.outcomes.series import AssetSeries, Outcomes, mean

NAMES = ("forecast_error", "forecast_error_naive", "forecast_dispersion", "forecast_agreement")


def forecast_outcomes(decisions: pd.DataFrame, assets: list[AssetSeries], horizon_ticks: int) -> Outcomes:
    made = decisions[decisions["forecast"].notna() & (decisions["tick"] >= assets[0].warmup)]
    mids = np.array([series.ticks["mid"] for series in assets])
    tick, asset, forecast, seen = (made[name].to_numpy() for name in ("tick", "asset", "forecast", "mid"))

    first_prices = np.array([series.first_price_tick if series.live.any() else np.inf for series in assets])
    target = tick + horizon_ticks - 1  # A trader sees the price that the tick before its decision left.
    due = (first_prices[asset] <= target) & (target < mids.shape[1])
    realised = mids[asset[due], target[due]]
    spreads = (made["forecast"] / made["mid"]).groupby([made["tick"], made["asset"]]).std().dropna()
    move = np.sign(np.round(forecast / seen - 1, 9))
    directed = (made["action"] == "order").to_numpy() & (move != 0)
    return {
        "forecast_error": mean(np.abs(forecast[due] / realised - 1)),
        "forecast_error_naive": mean(np.abs(seen[due] / realised - 1)),
        "forecast_dispersion": mean(spreads.to_numpy()),
        "forecast_agreement": mean(((made["side"] == "buy").to_numpy() == (move > 0))[directed]),
    }
