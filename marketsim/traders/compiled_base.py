"""The base class of the compiled copies of the classical traders, through which the floor calls them directly."""

from mypy_extensions import mypyc_attr

from marketsim.streams import Stream
from marketsim.traders.intents import Intent
from marketsim.traders.observation import Observation


@mypyc_attr(acyclic=True)
class CompiledTrader:
    random: Stream
    style: float
    endowment_lots: int

    def decide(self, market: Observation) -> list[Intent]:
        raise NotImplementedError
