"""The class that every trader extends."""

from abc import ABC, abstractmethod

from marketsim.streams import Stream
from marketsim.traders.intents import Intent
from marketsim.traders.observation import Observation


class Trader(ABC):
    """Annotated class attributes are parameters that a design can set. Each slot has one instance per asset."""

    random: Stream
    """The only source of chance that keeps runs repeatable and cells paired."""
    style: float
    """From 0.5 to 1.5, evenly spaced over the slots of this type, to make them differ."""
    endowment_lots: int

    @abstractmethod
    def decide(self, market: Observation) -> list[Intent]:
        """Called whenever the trader wakes up."""
