"""Private signals of value."""

import math

from mypy_extensions import i64

from marketsim.streams import Stream


class PrivateSignals:
    """The slots' views of one asset.

    A slot's error turns smoothly from one independent draw to the next, at constant variance. It is therefore
    persistent, yet depends on the tick alone and not on when the trader last looked.
    """

    def __init__(self, draws: Stream, persistence_ticks: int) -> None:
        self._draws = draws
        self._span = persistence_ticks

    def read(self, slot: i64, error_bp: float, value: float, tick: int) -> float:
        position = tick + int(slot)  # Offset, so that the slots do not all turn at the same ticks.
        knot, weight = position // self._span, float(position % self._span) / float(self._span)
        start, end = self._draws.at(slot, knot).normal(), self._draws.at(slot, knot + 1).normal()
        error = math.sqrt(1.0 - weight) * start + math.sqrt(weight) * end
        return value * math.exp(error * error_bp / 1e4)
