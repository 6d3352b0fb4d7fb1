"""Who trades."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from marketsim.config.fields import (
    BasisPoints,
    Count,
    Fraction,
    Identifier,
    NonNegative,
    Number,
    Positive,
    PositiveCount,
    Section,
    Whole,
    require_whole,
)


class TraderType(Section):
    """Any further key is a parameter of the trader's class."""

    model_config = ConfigDict(extra="allow")

    target: str = Field(alias="_target_")
    """The trader's class, as `module.Class`."""
    share: Fraction
    """Share of the population. The shares must sum to 1."""
    activity: Fraction = 0.15
    """Chance of acting in a tick."""
    endowment_lots: Annotated[PositiveCount, Field(le=10**6)] = 150
    """Median lots of each asset at the start; without `opening_loan`, a trader has as much again in cash."""
    leverage: Annotated[Number, Field(ge=1, le=100)] = 1.0
    """Cap on positions, as a multiple of equity."""
    opening_loan: Fraction | None = None
    """Has it start in debt and without cash: the share of its credit in use, times its style, up to all of it."""
    maker: bool = False
    """Market makers have no latency, obey `liquidity` shocks, and are replaced only on request."""

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Endowment(Section):
    cash: Annotated[Positive, Field(le=10**9)]
    """In currency, for each asset."""
    lots: Annotated[Count, Field(le=10**6)]
    """Of each asset."""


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
    endowments: tuple[Endowment, ...] = ()
    """Fixed endowments that are dealt to the slots in turn, in place of the random ones."""
    types: dict[Identifier, TraderType]
    """The kinds of classical trader, by name."""

    @model_validator(mode="after")
    def _types_are_whole(self) -> Self:
        require_whole({name: kind.share for name, kind in self.types.items()}, "population.types")
        return self

    @property
    def present_types(self) -> list[TraderType]:
        """Those that have at least one slot."""
        return [self.types[name] for name, count in self.counts().items() if count]

    def counts(self) -> dict[str, int]:
        """Slots per type, by largest remainder, in the order of the types' names."""
        exact = {name: round(self.types[name].share * self.size, 6) for name in sorted(self.types)}
        counts = {name: int(slots) for name, slots in exact.items()}
        for name in sorted(exact, key=lambda name: round(counts[name] - exact[name], 6))[
            : self.size - sum(counts.values())
        ]:
            counts[name] += 1
        return counts
