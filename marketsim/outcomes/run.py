"""All built-in outcomes of one run. A new one is added to `outcome_names` and to `run_outcomes`."""

import statistics

import numpy as np
import pandas as pd

from marketsim.config.run import RunConfig
from marketsim.outcomes import decisions, efficiency, forecasts, fragility, liquidity, order_lists, returns, shock
from marketsim.outcomes.cohorts import cohort_names, cohort_outcomes
from marketsim.outcomes.series import AssetSeries, Outcomes, after_warmup, split_by_market
from marketsim.outcomes.wealth import TWIN, wealth_outcomes
from marketsim.simulation.tables import Frames

_OF_EACH_MARKET = ("rad", "rd", "volume")
_SUMMED_OVER_ASSETS = {"volume", *fragility.COUNTS}


def outcome_names(config: RunConfig) -> list[str]:
    policies = [*config.population.types, *([config.llm.policy] if config.replaced_count else []), "replaced"]
    wealth = ["gini", *(f"excess_return_{name}" for name in policies), TWIN]
    market = [*returns.NAMES, *liquidity.NAMES, *efficiency.NAMES, *fragility.NAMES, *shock.NAMES]
    repeated = [*_by_market(config), "rad_change"] if config.market.repeats > 1 else []
    replaced = [
        *decisions.NAMES,
        *(order_lists.NAMES if _has_order_lists(config) else ()),
        *(forecasts.NAMES if _forecasts(config) else ()),
        *(forecasts.field_names(config.llm.fields) if config.calls_model else ()),
        *cohort_names(config.cohorts),
    ]
    return [*market, *repeated, *wealth, *replaced, "orders", "trades", "no_trades"]


def always_null(name: str, config: RunConfig) -> str | None:
    """Why no run with these settings could have this outcome."""
    first_shock = config.first_shock
    if name in shock.NAMES and not first_shock:
        return "it has no shock"
    if name.endswith("pass_through") and first_shock and not first_shock.moves_valuations:
        return "its first shock is neither a value shock nor a rumour"
    if name.endswith("pass_through") and first_shock and not first_shock.size:
        return "its first shock leaves the value as it is"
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
    market = config.market
    markets = split_by_market(frames.ticks, frames.trades, market)
    by_market = [[_asset_outcomes(series, market.period_ticks) for series in assets] for assets in markets]
    by_asset = [outcomes for assets in by_market for outcomes in assets]
    shocked = market.number_at(config.first_shock.tick) if config.first_shock else 1
    first_shock = config.of_market(shocked).first_shock
    sides, lists = after_warmup(_sides(frames, config), market), _order_lists(frames, config)
    return {
        **{name: _over_assets(name, [outcomes[name] for outcomes in by_asset]) for name in by_asset[0]},
        **{
            column: _over_assets(name, [outcomes[name] for outcomes in by_market[number - 1]])
            for column, (number, name) in _by_market(config).items()
        },
        **shock.shock_outcomes(markets[shocked - 1][first_shock.asset if first_shock else 0], first_shock),
        **wealth_outcomes(frames.agents),
        **decisions.decision_outcomes(frames.decisions, sides),
        **({} if lists is None else order_lists.order_list_outcomes(lists, frames.decisions, market)),
        **(forecasts.forecast_outcomes(frames.decisions, sides, markets, config) if _forecasts(config) else {}),
        **(forecasts.field_outcomes(frames.decisions, markets, config) if config.calls_model else {}),
        **cohort_outcomes(frames, config.cohorts, sides),
        "orders": int(frames.agents["orders"].to_numpy().sum()),
        "trades": len(frames.trades),
        "no_trades": any(len(series.trades["lots"]) == 0 for assets in markets for series in assets),
    } | _experience(by_market)


def _forecasts(config: RunConfig) -> bool:
    return config.calls_model and config.llm.forecast


def _has_order_lists(config: RunConfig) -> bool:
    return config.replaced_count > 0 and config.llm.max_orders > 1


def _order_lists(frames: Frames, config: RunConfig) -> pd.DataFrame | None:
    return frames.orders if _has_order_lists(config) else None


def _sides(frames: Frames, config: RunConfig) -> pd.DataFrame:
    """A row for each decision that took a side."""
    if (orders := _order_lists(frames, config)) is not None:
        return order_lists.net_sides(orders)
    if frames.decisions.empty:
        return frames.decisions
    return frames.decisions.filter(["tick", "slot", "asset", "side", "cohort"])[frames.decisions["action"] == "order"]


def _by_market(config: RunConfig) -> dict[str, tuple[int, str]]:
    """The outcomes of single markets, each with its market's number and the name that it has for a whole run."""
    numbers = range(1, config.market.repeats + 1) if config.market.repeats > 1 else ()
    return {f"market_{number}_{name}": (number, name) for name in _OF_EACH_MARKET for number in numbers}


def _experience(by_market: list[list[Outcomes]]) -> Outcomes:
    if len(by_market) == 1:
        return {}
    first, last = (_over_assets("rad", [one["rad"] for one in assets]) for assets in (by_market[0], by_market[-1]))
    return {"rad_change": None if first is None or last is None else last - first}


def _asset_outcomes(series: AssetSeries, period_ticks: int) -> Outcomes:
    moves = series.returns_between_prices if series.has_price else np.empty(0)
    return {
        **returns.return_outcomes(moves, series.ticks_per_price),
        **liquidity.liquidity_outcomes(series),
        **efficiency.efficiency_outcomes(series, period_ticks),
        **fragility.fragility_outcomes(series),
    }


def _over_assets(name: str, values: list[float | None]) -> float | None:
    """Undefined for one asset or market is undefined for all: a mean over the rest would measure another thing."""
    defined = [value for value in values if value is not None]
    if len(defined) < len(values):
        return None
    if name == "lost_value":
        return any(defined)
    return sum(defined) if name in _SUMMED_OVER_ASSETS else statistics.fmean(defined)
