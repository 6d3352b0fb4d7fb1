"""One side of a limit order book, in price-time priority. It holds orders and knows no money."""

from mypy_extensions import mypyc_attr

from marketsim.exchange.orders import Order, signed


@mypyc_attr(acyclic=True, free_list_len=1)
class Level:
    """The queue at one price. An order that is filled or cancelled stays, with no lots, until it is passed."""

    def __init__(self, price: int) -> None:
        self.price = price
        self.lots = 0
        self.queue: list[Order] = []
        self.head = 0

    def first(self) -> Order:
        while self.queue[self.head].lots == 0:
            self.head += 1
        return self.queue[self.head]


class BookSide:
    def __init__(self, side: int) -> None:
        self.side = side
        self.best = 0  # The best price; 0 when this side is empty.
        self.levels: list[Level] = []  # Worst first: nearly every change is near the best price, at the cheap end.

    def first(self) -> Order:
        return self.levels[len(self.levels) - 1].first()

    def reaches(self, price: int) -> bool:
        """Whether an order from the other side at `price` would trade."""
        return self.best > 0 and signed(self.side, self.best - price) >= 0

    def depth(self, levels: int) -> int:
        lots = 0
        for index in range(max(len(self.levels) - levels, 0), len(self.levels)):
            lots += self.levels[index].lots
        return lots

    def add(self, order: Order) -> None:
        index = self._position(order.price)
        if index == len(self.levels) or self.levels[index].price != order.price:
            self.levels.insert(index, Level(order.price))
            self.best = self.levels[len(self.levels) - 1].price
        level = self.levels[index]
        level.queue.append(order)
        level.lots += order.lots

    def reduce(self, price: int, lots: int) -> None:
        """Notes that a resting order at `price` lost `lots`."""
        index = len(self.levels) - 1 if price == self.best else self._position(price)
        level = self.levels[index]
        level.lots -= lots
        if level.lots == 0:
            del self.levels[index]
            self.best = self.levels[len(self.levels) - 1].price if self.levels else 0

    def orders(self) -> list[Order]:
        """In priority order."""
        return [order for level in reversed(self.levels) for order in level.queue if order.lots]

    def _position(self, price: int) -> int:
        low, high = 0, len(self.levels)
        while low < high:
            middle = (low + high) >> 1
            if signed(self.side, self.levels[middle].price - price) < 0:
                low = middle + 1
            else:
                high = middle
        return low
