"""The markets among which a fit chooses: the default baseline at the series' scale, with some parameters set free."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from marketsim.analysis.comparison import FileFacts
from marketsim.analysis.series_moments import SPREAD
from marketsim.config.run import RunConfig
from marketsim.config.trees import leaves, merged
from marketsim.errors import InputError

MAX_RUN_RETURNS = 10_000
MAX_LOG_VARIANCE = 4.0
"""The value is a martingale, so over a run with more variance than this it would mostly fall to a sliver."""
_VOLATILITY_BP = (0.05, 1000.0)  # The least and the most that prices in whole steps can follow.
_DEFAULT_VOLATILITY_BP = 17.0  # That of the default baseline's price.
_MOST_BP = 5000.0

Settings = dict[str, float]
"""Values by dotted key."""


@dataclass(frozen=True)
class Parameter:
    """The search sees a position from 0 to 1, which spans the range evenly, or evenly in logs."""

    key: str
    low: float
    start: float
    high: float
    in_logs: bool = True

    def at(self, position: float) -> float:
        if self.in_logs:
            return _rounded(self.low * (self.high / self.low) ** position)
        return _rounded(self.low + (self.high - self.low) * position)

    @property
    def start_position(self) -> float:
        if self.in_logs:
            return math.log(self.start / self.low) / math.log(self.high / self.low)
        return (self.start - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Markets:
    default: RunConfig
    fixed: Settings  # What follows from the series' length and volatility, without a search.
    parameters: Sequence[Parameter]

    @property
    def returns(self) -> int:
        """How many a run measures."""
        return int(self.fixed["market.ticks"]) - self.default.market.warmup

    def free(self, positions: Sequence[float]) -> Settings:
        return {one.key: one.at(float(position)) for one, position in zip(self.parameters, positions, strict=True)}

    def config(self, free: Settings) -> RunConfig:
        return RunConfig.model_validate(merged(self.default.model_dump(), self.fixed | free))


def markets_for(facts: FileFacts, default: RunConfig) -> Markets:
    volatility_bp = facts.outcomes["volatility_bp"] or 0.0
    if not _VOLATILITY_BP[0] <= volatility_bp <= _VOLATILITY_BP[1]:
        raise InputError(
            f"{facts.path} has a volatility of {volatility_bp:,.4g} bp a {facts.step}, and a market can be fitted to "
            f"{_VOLATILITY_BP[0]:g} to {_VOLATILITY_BP[1]:,g}; check the series for a wrong price or an unadjusted "
            "split, or sample it at another frequency"
        )
    variance, warmup = (volatility_bp / 1e4) ** 2, default.market.warmup
    ticks = warmup + min(facts.returns, MAX_RUN_RETURNS, int(MAX_LOG_VARIANCE / variance))
    spread_bp = facts.outcomes.get(SPREAD)
    parameters = [*_parameters(volatility_bp), *(_spread_parameters(spread_bp) if spread_bp else ())]
    scaled = _scaled(default.model_dump(include={"market", "population"}), volatility_bp / _DEFAULT_VOLATILITY_BP)
    fixed = {"market.ticks": ticks, "market.price_step": _price_step(default, variance, ticks), **scaled}
    free = {one.key for one in parameters}
    return Markets(default, {key: value for key, value in fixed.items() if key not in free}, parameters)


def _parameters(volatility_bp: float) -> list[Parameter]:
    """They start from quick and well-informed fundamentalists, so that the price shows what the value does."""

    def in_bp(key: str, low: float, start: float, high: float) -> Parameter:
        """The range is given in multiples of the series' volatility."""
        return Parameter(key, low * volatility_bp, start * volatility_bp, min(high * volatility_bp, _MOST_BP))

    fundamentalist = "population.types.fundamentalist"
    return [
        in_bp("market.value.volatility_bp", 0.3, 0.9, 2),
        Parameter("market.value.clustering", 0, 0.4, 1, in_logs=False),
        Parameter("market.value.clustering_half_life_ticks", 3, 30, 200),
        in_bp("market.value.jump_bp", 0.5, 2, 12),
        in_bp("market.value.news_error_bp", 0.1, 0.6, 4),
        in_bp("population.signal_error_bp", 0.1, 0.6, 4),
        Parameter(f"{fundamentalist}.activity", 0.08, 0.3, 0.7),
        Parameter(
            f"{fundamentalist}.lots_per_percent", 200 / volatility_bp, 1500 / volatility_bp, 6000 / volatility_bp
        ),
        Parameter(f"{fundamentalist}.reach", 0.3, 0.7, 1, in_logs=False),
        Parameter("population.types.noise.median_lots", 2, 6, 20),
        Parameter("population.types.noise.lots_log_sd", 0, 0.4, 1.2, in_logs=False),
        Parameter("population.types.market_maker.volatility_multiple", 0.2, 1, 3),
    ]


def _spread_parameters(spread_bp: float) -> list[Parameter]:
    """Only a book tells its spread, which may be a fraction of a typical move or many times one."""
    spread_bp = min(spread_bp, _MOST_BP / 20)
    return [
        Parameter("population.types.market_maker.base_half_spread_bp", spread_bp / 50, spread_bp / 5, spread_bp * 2),
        Parameter("population.types.noise.distance_bp", spread_bp / 2, spread_bp * 3, spread_bp * 20),
    ]


def _scaled(default: dict[str, Any], scale: float) -> Settings:
    """If every distance between prices grows by one factor, a market stays the same but for its volatility.

    Fees and interest are facts and no distances, so they never grow. They do shrink, or they would stop the trading
    of a calm market, and each dividend would be its largest move.
    """
    scaled = {}
    for key, value in leaves(default):
        if key.startswith("market.fees.") or key.endswith("_per_tick"):
            factor = min(scale, 1)
        elif key.endswith(("_bp", "_bp_per_lot")):
            factor = scale
        else:
            factor = 1 / scale if key.endswith("_per_percent") else 1
        if factor != 1 and value:
            scaled[key] = _rounded(min(value * factor, _MOST_BP))
    return scaled


def _price_step(default: RunConfig, variance: float, ticks: int) -> float:
    """A power of ten, under a tenth of a typical move even if the value ends three deviations below its median."""
    lowest = default.market.initial_value * math.exp(-variance * ticks / 2 - 3 * math.sqrt(variance * ticks))
    decimals = math.ceil(-math.log10(lowest * math.sqrt(variance) / 10))
    return min(float(f"1e-{min(max(decimals, 0), 5)}"), default.market.price_step)


def _rounded(value: float) -> float:
    """The baseline's file then holds short numbers, and the very ones that were simulated."""
    return float(f"{value:.3g}")
