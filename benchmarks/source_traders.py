"""The classical traders as they would run without their compiled copies: a subclass always runs from the source."""

from marketsim import traders


class Fundamentalist(traders.Fundamentalist): ...


class Trend(traders.Trend): ...


class Contrarian(traders.Contrarian): ...


class Noise(traders.Noise): ...


class MarketMaker(traders.MarketMaker): ...


class Leveraged(traders.Leveraged): ...


OVERRIDES = [
    f"population.types.{name}._target_={__name__}.{name.title().replace('_', '')}"
    for name in ("fundamentalist", "trend", "contrarian", "noise", "market_maker", "leveraged")
]
