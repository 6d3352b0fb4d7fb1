"""One side of a limit order book, in price-time priority. It holds orders and knows no money."""

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from marketsim.exchange.orders import Order


@mypyc_attr(acyclic=True, free_list_len=1)
class Level:
    """The queue at one price. An order that is filled or cancelled stays, with no lots, until it is passed."""

    def __init__(self, order: Order, rank: i64) -> None:
        self.price = order.price
        self.rank = rank  # The price, negated for asks, so that higher is better on both sides.
        self.lots = order.lots
        self._front = order  # Most levels never have a second order, and are spared the memory for a queue.
        self._behind = vec[Order]()
        self._passed: i64 = 0

    def join(self, order: Order) -> None:
        self._behind = append(self._behind, order)
        self.lots += order.lots

    def first(self) -> Order:
        while self._front.lots == 0:
            self._front = self._behind[self._passed]
            self._passed += 1
        return self._front

    def orders(self) -> list[Order]:
        return [order for order in [self._front, *self._behind[self._passed :]] if order.lots]


class BookSide:
    def __init__(self, side: i64) -> None:
        self.side = side
        self.best = 0  # The best price; 0 when this side is empty.
        # Worst first: nearly every change is near the best price, at the cheap end.
        self.levels: Final[list[Level]] = []

    def first(self) -> Order:
        return self.levels[i64(len(self.levels)) - 1].first()

    def reaches(self, price: int) -> bool:
        """Whether an order from the other side at `price` would trade."""
        return self.best > 0 and self._rank(self.best) >= self._rank(price)

    def depth(self, levels: i64) -> int:
        lots, count = 0, i64(len(self.levels))
        for index in range(max(count - levels, i64(0)), count):
            lots += self.levels[index].lots
        return lots

    def add(self, order: Order) -> None:
        rank = self._rank(order.price)
        index = self._position(rank)
        if index == len(self.levels):
            self.levels.append(Level(order, rank))
            self.best = order.price
        elif self.levels[index].rank == rank:
            self.levels[index].join(order)
        else:
            self.levels.insert(index, Level(order, rank))

    def reduce(self, price: int, lots: int) -> None:
        """Notes that a resting order at `price` lost `lots`."""
        last = i64(len(self.levels)) - 1
        index = last if price == self.best else self._position(self._rank(price))
        level = self.levels[index]
        level.lots -= lots
        if level.lots == 0:
            self.levels.pop(index)
            self.best = self.levels[last - 1].price if last else 0

    def orders(self) -> list[Order]:
        """In priority order."""
        return [order for level in reversed(self.levels) for order in level.orders()]

    def _rank(self, price: int) -> i64:
        return self.side * i64(price)

    def _position(self, rank: i64) -> i64:
        """How many levels are worse. The search has no branch that the processor would have to guess."""
        worse, left = i64(0), i64(len(self.levels))
        while left:
            half = left >> 1
            worse += (left - half) * i64(self.levels[worse + half].rank < rank)
            left = half
        return worse
