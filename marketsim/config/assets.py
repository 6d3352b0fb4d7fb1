"""The kinds of asset. Whatever depends on the kind is asked of `market.asset`, and no other code tests for one."""

import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marketsim.streams import Stream

if TYPE_CHECKING:
    from marketsim.config.market import Lifetime, Market, Perpetuity


class StatedPayments(NamedTuple):
    """What the rules of the market tell its traders that a lot will pay."""

    periods: int | None = None
    dividends: tuple[float, ...] = ()
    redemption: float = 0.0

    def expected_dividends_from(self, period: int) -> float | None:
        return None if self.periods is None else (self.periods - period) * statistics.fmean(self.dividends)


_OF_THE_RANDOM_STATE = ("volatility_bp", "clustering", "clustering_half_life_ticks", "jump_probability", "jump_bp")


@dataclass(frozen=True)
class Asset(ABC):
    market: "Market"

    value_rule: ClassVar[str]
    """The rule in `llm/rules.py` that the mock and the control `value_rule` follow."""
    known_from_the_rules: ClassVar[frozenset[str]]
    """What a model can work out even if `llm.hide` names it."""
    dividends_are_returns: ClassVar[bool]
    """Whether a dividend counts in the return of its tick."""
    has_stated_dividends: ClassVar[bool]
    """Whether the rules tell traders the dividends, so that they must be told of a change too."""
    headline_outcomes: ClassVar[tuple[str, ...]]
    """The outcomes that a report shows first."""

    @property
    @abstractmethod
    def period_interest(self) -> float: ...

    @property
    @abstractmethod
    def stated_payments(self) -> StatedPayments: ...

    @abstractmethod
    def typical_value(self, tick: int) -> float:
        """The value at that tick if nothing random happens, without the interest that has accrued."""

    @abstractmethod
    def typical_dividend(self) -> float: ...

    @abstractmethod
    def scheduled_value(self) -> NDArray[np.float64]:
        """For each tick, the factor in the value that is known in advance."""

    @abstractmethod
    def default_opening_price(self, seed: int) -> float: ...

    @abstractmethod
    def endowed_lot_worth(self, opening_price: float) -> float:
        """What a lot counts for in a trader's initial wealth."""

    @abstractmethod
    def idle_settings(self) -> tuple[str, ...]:
        """The keys under `market.value` that have no effect on this asset."""

    @abstractmethod
    def contradictions(self) -> Iterator[str]: ...


class EndlessAsset(Asset):
    """Pays the interest on a hidden state, which moves at random or as a price file does."""

    value_rule = "midpoint"
    known_from_the_rules = frozenset()
    dividends_are_returns = True
    has_stated_dividends = False
    headline_outcomes = ("tracking_error", "volatility_bp", "quoted_spread_bp", "max_drawdown", "depth5_lots", "volume")

    @property
    def period_interest(self) -> float:
        return self.market.period_rate(self.market.interest_per_tick)

    @property
    def stated_payments(self) -> StatedPayments:
        return StatedPayments()

    def typical_value(self, tick: int) -> float:
        return self.market.value.initial or 0.0

    def typical_dividend(self) -> float:
        return self.period_interest * self.typical_value(0)

    def scheduled_value(self) -> NDArray[np.float64]:
        market = self.market
        return np.power(1 + market.interest_per_tick, np.arange(market.ticks) % market.period_ticks, dtype=np.float64)

    def default_opening_price(self, seed: int) -> float:
        return self.typical_value(0)

    def endowed_lot_worth(self, opening_price: float) -> float:
        return opening_price

    def idle_settings(self) -> tuple[str, ...]:
        if self.market.value.file:
            return _OF_THE_RANDOM_STATE
        return () if self.market.value.clustering else ("clustering_half_life_ticks",)

    def contradictions(self) -> Iterator[str]:
        market, value = self.market, self.market.value
        per_tick = (value.volatility_bp / 1e4) ** 2 + value.jump_probability * (value.jump_bp / 1e4) ** 2
        price_steps = market.initial_value / market.price_step
        if not value.file and price_steps >= 1 and per_tick * market.ticks / 2 > math.log(price_steps):
            yield (
                "market.value.volatility_bp and the jumps would take the value below one market.price_step in most "
                "runs; lower them, or market.ticks"
            )
        if value.file and market.assets > 1:
            yield f"market.assets is {market.assets}, and market.value.file gives the value of one"


class StatedAsset(Asset):
    """Pays dividends by a lottery that all traders know, so that they can work out its value."""

    value_rule = "appraisal"
    known_from_the_rules = frozenset({"public_value"})
    dividends_are_returns = False  # The outcome of a lottery is no movement of the price.
    has_stated_dividends = True
    headline_outcomes = ("rad", "rd", "volume")
    key: ClassVar[str]
    """Its section under `market.value`."""

    @abstractmethod
    def period_values(self) -> list[float]: ...

    def typical_value(self, tick: int) -> float:
        return self.period_values()[tick // self.market.period_ticks]

    def typical_dividend(self) -> float:
        return self.stated_payments.dividends[-1]

    def scheduled_value(self) -> NDArray[np.float64]:
        return np.repeat(self.period_values(), self.market.period_ticks)

    def default_opening_price(self, seed: int) -> float:
        """Traders have to work out the value, so the opening price must not tell it to them.

        It is as often above the value as below, which keeps the anchor from favouring bubbles or their absence.
        """
        draws = Stream(seed, "opening")
        return self.typical_value(0) * (1 + (1 if draws.chance(0.5) else -1) * (0.2 + 0.3 * draws.uniform()))

    def endowed_lot_worth(self, opening_price: float) -> float:
        """The opening price is arbitrary, and the value is known."""
        return self.typical_value(0)

    def idle_settings(self) -> tuple[str, ...]:
        return "correlation", *_OF_THE_RANDOM_STATE, "announced_share", "dividend_noise"

    def contradictions(self) -> Iterator[str]:
        market = self.market
        if market.ticks % market.period_ticks:
            yield f"market.ticks is {market.ticks}; a {self.key} needs whole periods of {market.period_ticks}"
        if market.interest_per_tick:
            yield f"market.interest_per_tick must be 0 with a {self.key}, which has its own interest_per_period"
        if min(self.period_values()) < market.price_step:
            yield f"market.value.{self.key} leaves the asset worth less than one market.price_step"


@dataclass(frozen=True)
class LaboratoryAsset(StatedAsset):
    """Lives for the market's periods, and is then redeemed."""

    lifetime: "Lifetime"

    key = "lifetime"

    @property
    def period_interest(self) -> float:
        return self.lifetime.interest_per_period

    @property
    def stated_payments(self) -> StatedPayments:
        return StatedPayments(self.market.periods, self.lifetime.dividends, self.lifetime.redemption)

    def period_values(self) -> list[float]:
        backwards, dividend = [self.lifetime.redemption], statistics.fmean(self.lifetime.dividends)
        for _ in range(self.market.periods):
            backwards.append(round((backwards[-1] + dividend) / (1 + self.period_interest), 10))
        return backwards[:0:-1]


@dataclass(frozen=True)
class PerpetualAsset(StatedAsset):
    """Pays for ever, so that its value is the same in every period."""

    perpetuity: "Perpetuity"

    key = "perpetuity"

    @property
    def period_interest(self) -> float:
        return self.perpetuity.interest_per_period

    @property
    def stated_payments(self) -> StatedPayments:
        return StatedPayments(None, self.perpetuity.dividends)

    def period_values(self) -> list[float]:
        return [round(statistics.fmean(self.perpetuity.dividends) / self.period_interest, 10)] * self.market.periods
