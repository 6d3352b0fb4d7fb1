"""What keeps a market stationary: traders without a view of value are reluctant to stray from their endowment.

Without that, trend followers' buying power grows with the price until the fundamentalists have nothing left to sell.
"""

from marketsim.exchange.orders import BUY
from marketsim.streams import Stream
from marketsim.traders.observation import Observation


def stretch(market: Observation, endowment_lots: int) -> float:
    """0 at the endowment, 1 with twice as many lots, and -1 with none.

    After a great rise, a trader can no longer afford twice its lots. The scale then shrinks on both sides to what it
    can afford, or it would sell more readily than it buys and hold the price below value.
    """
    excess = float(market.lots - endowment_lots)
    room = min(float(endowment_lots), excess + market.buying_power / market.mid)
    return excess / max(room, max(float(endowment_lots) / 10.0, 1.0))  # mypyc is quick with two arguments only.


def holds_back(side: int, stretched: float, max_stretch: float, random: Stream) -> bool:
    """An order that would stretch a position further is skipped by a chance that reaches 1 at `max_stretch`."""
    further = stretched if side == BUY else -stretched
    return further > 0.0 and random.chance(further / max_stretch)
