"""Private signals of value."""

import math

from mypy_extensions import mypyc_attr

from marketsim.streams import Stream


@mypyc_attr(acyclic=True)
class PrivateSignal:
    """One slot's view of one asset.

    The error turns smoothly from one independent draw to the next, at constant variance. It is therefore
    persistent, yet depends on the tick alone and not on when the trader last looked.
    """

    def __init__(self, draws: Stream, slot: int, error_bp: float, persistence_ticks: int) -> None:
        self.error_bp = error_bp
        self._draws = draws
        self._slot = slot
        self._span = persistence_ticks
        self._knot = -2
        self._from = 0.0
        self._to = 0.0

    def read(self, value: float, tick: int) -> float:
        position = tick + self._slot  # Offset, so that the slots do not all turn at the same ticks.
        knot = position // self._span
        if knot != self._knot:
            self._from = self._to if knot == self._knot + 1 else self._draws.at(self._slot, knot).normal()
            self._knot = knot
            self._to = self._draws.at(self._slot, knot + 1).normal()
        weight = float(position % self._span) / float(self._span)
        error = math.sqrt(1.0 - weight) * self._from + math.sqrt(weight) * self._to
        return value * math.exp(error * self.error_bp / 1e4)
