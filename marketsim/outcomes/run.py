"""All built-in outcomes of one run. A new one is added to `outcome_names` and to `run_outcomes`."""

import statistics

import numpy as np

from marketsim.config.run import RunConfig
from marketsim.outcomes import decisions, efficiency, forecasts, fragility, liquidity, returns, shock
from marketsim.outcomes.cohorts import cohort_names, cohort_outcomes
from marketsim.outcomes.series import AssetSeries, Outcomes, split_by_asset
from marketsim.outcomes.wealth import TWIN, wealth_outcomes
from marketsim.simulation.tables import Frames

_SUMMED_OVER_ASSETS = {"volume", *fragility.COUNTS}


def outcome_names(config: RunConfig) -> list[str]:
    policies = [*config.population.types, *([config.llm.policy] if config.replaced_count else []), "replaced"]
    wealth = ["gini", *(f"excess_return_{name}" for name in policies), TWIN]
    market = [*returns.NAMES, *liquidity.NAMES, *efficiency.NAMES, *fragility.NAMES, *shock.NAMES]
    models = [*decisions.NAMES, *(forecasts.NAMES if _forecasts(config) else ()), *cohort_names(_cohorts(config))]
    return [*market, *wealth, *models, "orders", "trades", "no_trades"]


def always_null(name: str, config: RunConfig) -> str | None:
    """Why no run with these settings could have this outcome."""
    first_shock = config.first_shock
    if name in shock.NAMES and not first_shock:
        return "it has no shock"
    if name.endswith("pass_through") and first_shock and not first_shock.moves_valuations:
        return "its first shock is neither a value shock nor a rumour"
    if name in ("herding", "excess_return_replaced", TWIN) and not config.replaced_count:
        return "it replaces no trader"
    if name == "herding" and (config.llm.policy == "inactive" or config.replaced_count <= config.llm.batches):
        return "no batch can hold two orders"
    if name in ("effective_spread_bp", "impact_bp_per_100") and config.market.mechanism == "auction":
        return "an auction has no aggressor"
    if name in decisions.NAMES and name.endswith("_rate") and not config.calls_model:
        return "it calls no model"
    return None


def run_outcomes(frames: Frames, config: RunConfig) -> Outcomes:
    with np.errstate(all="ignore"):  # A return on no wealth, for one, is not a number.
        return _built_in_outcomes(frames, config)


def _built_in_outcomes(frames: Frames, config: RunConfig) -> Outcomes:
    market, first_shock = config.market, config.first_shock
    assets = split_by_asset(frames.ticks, frames.trades, market)
    by_asset = [_asset_outcomes(series, market.period_ticks) for series in assets]
    return {
        **{name: _over_assets(name, [outcomes[name] for outcomes in by_asset]) for name in by_asset[0]},
        **shock.shock_outcomes(assets[first_shock.asset if first_shock else 0], first_shock),
        **wealth_outcomes(frames.agents),
        **decisions.decision_outcomes(frames.decisions, market.warmup),
        **(forecasts.forecast_outcomes(frames.decisions, assets, config.llm.every) if _forecasts(config) else {}),
        **cohort_outcomes(frames, _cohorts(config), market.warmup),
        "orders": int(frames.agents["orders"].sum()),
        "trades": len(frames.trades),
        "no_trades": any(len(series.trades["lots"]) == 0 for series in assets),
    }


def _forecasts(config: RunConfig) -> bool:
    return config.calls_model and config.llm.forecast


def _cohorts(config: RunConfig) -> list[str]:
    return [cohort for cohort in config.providers if cohort]


def _asset_outcomes(series: AssetSeries, period_ticks: int) -> Outcomes:
    moves = series.returns_between_prices if series.has_price else np.empty(0)
    return {
        **returns.return_outcomes(moves, series.ticks_per_price),
        **liquidity.liquidity_outcomes(series),
        **efficiency.efficiency_outcomes(series, period_ticks),
        **fragility.fragility_outcomes(series),
    }


def _over_assets(name: str, values: list[float | None]) -> float | None:
    """Undefined for one asset is undefined for all: a mean over the rest would measure a different thing."""
    defined = [value for value in values if value is not None]
    if len(defined) < len(values):
        return None
    if name == "lost_value":
        return any(defined)
    return sum(defined) if name in _SUMMED_OVER_ASSETS else statistics.fmean(defined)
