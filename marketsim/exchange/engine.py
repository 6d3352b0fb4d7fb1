"""The exchange as its users see it: open a tick, take orders, close the tick."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from marketsim.exchange import events
from marketsim.exchange.events import EventLog
from marketsim.exchange.ledger import Ledger
from marketsim.exchange.margin import MarginDesk
from marketsim.exchange.orders import CANCEL, Order, Rules
from marketsim.exchange.timetable import Timetable
from marketsim.exchange.venue import Venue
from marketsim.streams import Stream

_LOGGABLE: Final = 1 << 61
_INDEX_BITS: Final = 26


def _loggable(number: int) -> int:
    """An absurd price or size is still rejected and logged, so it has to fit the log's integers."""
    return max(min(number, _LOGGABLE), -_LOGGABLE)


def _sort(numbers: vec[i64]) -> None:
    """Shell's sort. A list's own would need each number as a Python object, and takes over twice as long."""
    count, gap = len(numbers), i64(1)
    while gap * 12 < count:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, count):
            number, at = numbers[start], start
            while at >= gap and numbers[at - gap] > number:
                numbers[at] = numbers[at - gap]
                at -= gap
            numbers[at] = number
        gap //= 3


class Exchange:
    def __init__(self, rules: Rules, slots: int, prices: list[int], seed: int) -> None:
        self.log: Final = EventLog()
        self.ledger: Final = Ledger(rules, self.log, slots, prices)
        self.venues: Final = [Venue(asset, price, self.ledger) for asset, price in enumerate(prices)]
        self.margin = MarginDesk(self.ledger, self.venues)
        self._last_id: i64 = 0
        self._delayed: Final = Timetable()
        self._arriving: list[Order] = []
        self._shuffle: Final = Stream(seed, "arrival")

    def open_tick(self, tick: int) -> None:
        self.log.tick = tick
        self.log.record(events.TICK)
        for venue in self.venues:
            venue.open()

    def submit(self, slot: i64, order: Order, latency_ticks: int = 0) -> int:
        """Queues the order for the matching of a later or the present tick, and returns its id."""
        order.slot = slot
        order.price = _loggable(order.price)
        order.lots = _loggable(order.lots)
        self._register(events.SUBMIT, order)
        if order.kind != CANCEL:
            self.ledger.accounts[slot].orders_sent += 1
        if latency_ticks:
            self._delayed.add(self.log.tick + latency_ticks, order)
        else:
            self._arriving.append(order)
        return order.id

    def close_tick(self) -> None:
        """Forced sales trade first, then the orders that arrive in this tick."""
        for order in self.margin.review():
            self._register(events.LIQUIDATE, order)
            self.venues[order.asset].receive(order)
        tick = self.log.tick
        arrivals, self._arriving = self._delayed.take(tick) + self._arriving, []
        # A slot's place in the queue is its own draw, and its orders keep the sequence they were sent in.
        places = vec[i64]([0] * len(arrivals))
        for index in range(len(places)):
            places[index] = (i64(self._shuffle.at(arrivals[index].slot, tick).bits()) >> 18 << _INDEX_BITS) + index
        _sort(places)
        for place in places:
            order = arrivals[place & ((1 << _INDEX_BITS) - 1)]
            self.venues[order.asset].receive(order)
        for venue in self.venues:
            venue.close()

    def _register(self, event: i64, order: Order) -> None:
        self._last_id += 1
        order.id = self._last_id
        self.log.order(event, order, order.kind)
