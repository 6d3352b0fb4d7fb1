"""Orders that wait for a tick, to arrive or to expire."""

from typing import Final

from mypy_extensions import i64

from marketsim.exchange.orders import Order

_TRAYS: Final = 64  # A power of two.


class Timetable:
    """A timing wheel: an order lies in the tray of its tick, and is passed over until the round in which it is due."""

    def __init__(self) -> None:
        self._trays: Final[list[list[Order]]] = [[] for _ in range(_TRAYS)]

    def add(self, tick: int, order: Order) -> None:
        order.due_tick = tick
        self._trays[i64(tick & (_TRAYS - 1))].append(order)

    def take(self, tick: int) -> list[Order]:
        """Those that are due at this tick, in the sequence in which they were added."""
        index = i64(tick & (_TRAYS - 1))
        tray = self._trays[index]
        later = [order for order in tray if order.due_tick != tick]
        self._trays[index] = later
        return [order for order in tray if order.due_tick == tick] if later else tray
