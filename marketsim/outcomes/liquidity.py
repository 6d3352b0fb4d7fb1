"""What it costs to trade."""

import numpy as np

from marketsim.outcomes.series import AssetSeries, Outcomes, mean

NAMES = ("quoted_spread_bp", "effective_spread_bp", "depth5_lots", "impact_bp_per_100", "one_sided_share", "volume")


def liquidity_outcomes(series: AssetSeries) -> Outcomes:
    two_sided, trading = series.two_sided[series.warmup :], ~series.measured("halted")
    bid, ask = series.measured("bid"), series.measured("ask")
    depth = series.measured("bid_depth5") + series.measured("ask_depth5")
    return {
        "quoted_spread_bp": mean((2 * (ask - bid) / (ask + bid))[two_sided] * 1e4),
        "effective_spread_bp": _effective_spread_bp(series),
        "depth5_lots": mean(depth[trading]),
        "impact_bp_per_100": _impact_bp_per_100(series) if series.has_price else None,
        "one_sided_share": mean(~two_sided[trading]),
        "volume": int(series.trades["lots"].sum()),
    }


def _effective_spread_bp(series: AssetSeries) -> float | None:
    trades = series.trades
    lots = trades["lots"] * np.abs(trades["aggressor"])  # An auction has no aggressor.
    if not lots.any():
        return None
    spread = 2 * trades["aggressor"] * (trades["price"] / trades["mid_before"] - 1)
    return float((spread * lots).sum() / lots.sum() * 1e4)


def _impact_bp_per_100(series: AssetSeries) -> float | None:
    trades = series.trades
    net_lots = np.bincount(trades["tick"], trades["aggressor"] * trades["lots"], len(series.ticks["mid"]))
    flow = net_lots[series.first_return_tick :] / 100
    if len(flow) < 2 or np.ptp(flow) == 0:
        return None
    flow -= flow.mean()
    return float((flow * series.returns).sum() / (flow**2).sum() * 1e4)
