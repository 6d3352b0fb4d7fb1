"""All outcomes of one run."""

import functools
import statistics
from pathlib import Path

from marketsim.config.run import RunConfig
from marketsim.hashing import source_digest
from marketsim.outcomes import decisions, efficiency, fragility, liquidity, returns, shock
from marketsim.outcomes.series import AssetSeries, Outcomes, split_by_asset
from marketsim.outcomes.wealth import wealth_outcomes
from marketsim.simulation.tables import Frames

BOOKKEEPING_OUTCOMES = ("llm_cached_hits", "llm_billed_usd")
_SUMMED_OVER_ASSETS = {"volume", "bubbles", "crashes", "halts", "margin_calls", "bankruptcies"}


@functools.cache
def outcomes_version() -> str:
    """Follows from the code, so that no change of a definition can go unnoticed."""
    return source_digest(Path(__file__).parent.glob("*.py"))


def outcome_names(config: RunConfig) -> list[str]:
    policies = [*config.population.types, *([config.llm.policy] if config.replaced_count else []), "replaced"]
    wealth = ["gini", *(f"excess_return_{name}" for name in policies), "twin_excess_return"]
    market = [*returns.NAMES, *liquidity.NAMES, *efficiency.NAMES, *fragility.NAMES, *shock.NAMES]
    return [*market, *wealth, *decisions.NAMES, "orders", "trades", "no_trades"]


def run_outcomes(frames: Frames, config: RunConfig) -> Outcomes:
    market, first_shock = config.market, config.first_shock
    assets = split_by_asset(frames.ticks, frames.trades, market.warmup)
    by_asset = [_asset_outcomes(series, market.period_ticks) for series in assets]
    return {
        **{name: _over_assets(name, [outcomes[name] for outcomes in by_asset]) for name in by_asset[0]},
        **shock.shock_outcomes(assets[first_shock.asset if first_shock else 0], first_shock),
        **wealth_outcomes(frames.agents),
        **decisions.decision_outcomes(frames.decisions, market.warmup),
        "orders": int(frames.agents["orders"].sum()),
        "trades": len(frames.trades),
        "no_trades": any(len(series.trades["lots"]) == 0 for series in assets),
    }


def _asset_outcomes(series: AssetSeries, period_ticks: int) -> Outcomes:
    return {
        **(returns.return_outcomes(series.returns) if series.quoted else dict.fromkeys(returns.NAMES)),
        **liquidity.liquidity_outcomes(series),
        **efficiency.efficiency_outcomes(series, period_ticks),
        **fragility.fragility_outcomes(series),
    }


def _over_assets(name: str, values: list[float | None]) -> float | None:
    """Undefined for one asset is undefined for all: a mean over the rest would measure a different thing."""
    defined = [value for value in values if value is not None]
    if len(defined) < len(values):
        return None
    return sum(defined) if name in _SUMMED_OVER_ASSETS else statistics.fmean(defined)
