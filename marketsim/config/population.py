"""Who trades."""

import math
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from marketsim.config.fields import BasisPoints, Count, Fraction, NonNegative, Number, PositiveCount, Section, Whole


class TraderType(Section):
    """Any further key is a parameter of the trader's class."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    target: str = Field(alias="_target_")
    """The trader's class, as `module.Class`."""
    share: Fraction
    """Share of the population. The shares must sum to 1."""
    activity: Fraction = 0.15
    """Chance of acting in a tick."""
    endowment_lots: PositiveCount = 150
    """Median lots of each asset at the start; a trader has as much again in cash."""
    leverage: Annotated[Number, Field(ge=1, le=100)] = 1.0
    """Cap on positions, as a multiple of equity."""
    maker: bool = False
    """Market makers have no latency, obey `liquidity` shocks, and are replaced only on request."""

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Population(Section):
    size: Annotated[Whole, Field(ge=1, le=10**6)]
    """Number of slots."""
    activity: NonNegative
    """Multiplies every type's activity."""
    endowment_log_sd: Annotated[NonNegative, Field(le=2)]
    """Log standard deviation of endowments."""
    slow_share: Fraction
    """Chance that a slot other than a market maker's has latency."""
    slow_latency_ticks: Count
    """The latency of those slots."""
    signal_error_bp: BasisPoints
    """Standard deviation of the private signal's error, times a slot's own factor of 0.5 to 1.5."""
    signal_persistence_ticks: PositiveCount
    """Ticks over which a private signal's error is replaced by a new one."""
    types: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")], TraderType]

    @model_validator(mode="after")
    def _shares_sum_to_one(self) -> Self:
        total = math.fsum(kind.share for kind in self.types.values())
        if abs(total - 1) > 1e-9:
            shares = ", ".join(f"{name} {kind.share:g}" for name, kind in self.types.items())
            raise ValueError(f"the shares of population.types sum to {total:.10g} and must sum to 1 ({shares})")
        return self

    def counts(self) -> dict[str, int]:
        """Slots per type, by largest remainder, in the order of the types' names."""
        exact = {name: round(self.types[name].share * self.size, 6) for name in sorted(self.types)}
        counts = {name: int(slots) for name, slots in exact.items()}
        for name in sorted(exact, key=lambda name: round(counts[name] - exact[name], 6))[
            : self.size - sum(counts.values())
        ]:
            counts[name] += 1
        return counts
