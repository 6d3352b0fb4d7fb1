"""Accounts. What every period's payments touch lies side by side in memory, so that a large population is quick."""

from typing import Final

from librt.vecs import append, pop, vec
from mypy_extensions import i64, mypyc_attr

from marketsim.exchange.orders import BILLION, Order

_ROOMY: Final = 1 << 60  # Below this, the machine's own arithmetic cannot wrap in a period's payments.


class Column:
    """A sum that does not fit 64 bits raises instead of wrapping."""

    def __init__(self, size: int) -> None:
        self._values: Final = vec[i64]([0] * size)

    def get(self, row: i64) -> int:
        return int(self._values[row])

    def add(self, row: i64, amount: int) -> None:
        self._values[row] = int(self._values[row]) + amount

    def sums(self, rows: i64) -> tuple[int, int]:
        """Of the positive and of the negative entries among the first rows."""
        positive = negative = 0
        for row in range(rows):
            amount = self._values[row]
            if amount < 0:
                negative += int(amount)
            else:
                positive += int(amount)
        return positive, negative

    def add_interest(self, rows: i64, rate_ppb: i64) -> int:
        """To the positive entries among the first rows, rounded down. Returns the sum. The rate is at most 200%."""
        values, small, paid = self._values, _ROOMY // max(rate_ppb, 1), 0
        for row in range(rows):
            amount = values[row]
            if amount <= 0:
                continue
            if amount < small:
                interest = amount * rate_ppb // BILLION
            elif amount < _ROOMY:
                interest = amount // BILLION * rate_ppb + amount % BILLION * rate_ppb // BILLION
            else:
                raise OverflowError("a balance has outgrown the ledger's 64 bits")
            values[row] = amount + interest
            paid += int(interest)
        return paid

    def add_multiples(self, counts: "Column", first: int, step: int, each: int) -> None:
        """To row r, `each` times the count in row `first + r * step`."""
        values, factors, at, stride, factor = self._values, counts._values, i64(first), i64(step), i64(each)
        most = i64(_ROOMY // max(each, 1))
        for row in range(len(values)):
            count, amount = factors[at], values[row]
            if not (-most < count < most and -_ROOMY < amount < _ROOMY):
                raise OverflowError("a balance has outgrown the ledger's 64 bits")
            values[row] = amount + count * factor
            at += stride


class Holdings:
    """A row for each account; `lots` and `offered` have one for each account and asset."""

    def __init__(self, accounts: int, assets: int) -> None:
        self.assets: Final[i64] = assets
        self.cash: Final = Column(accounts)
        self.dividends: Final = Column(accounts)
        self.lots: Final = Column(accounts * assets)
        self.offered: Final = Column(accounts * assets)


@mypyc_attr(acyclic=True)
class Account:
    def __init__(self, slot: int, row: i64, holdings: Holdings) -> None:
        self.slot = slot
        self._row = row
        self._first_lots = row * holdings.assets
        self._holdings: Final = holdings
        self.reserved_cash = 0
        self.resting = vec[Order]()  # Oldest first. Unlike a list, it takes no memory while it is empty.
        self.leverage_percent = 100  # The cap on positions, as a percentage of equity.
        self.frozen = False
        self.watched = False
        self.called_at = -1  # The tick of a margin call that is still open.
        self.orders_sent: i64 = 0
        self.orders_rejected: i64 = 0
        self.last_rejection: i64 = 0  # The reason, once an order has been rejected.
        self.volume = 0
        self.fees = 0

    @property
    def cash(self) -> int:
        return self._holdings.cash.get(self._row)

    @property
    def dividends(self) -> int:
        return self._holdings.dividends.get(self._row)

    @property
    def lots(self) -> tuple[int, ...]:
        return tuple([self.position(asset) for asset in range(self._holdings.assets)])

    @property
    def reserved_lots(self) -> tuple[int, ...]:
        return tuple([self.offered(asset) for asset in range(self._holdings.assets)])

    def position(self, asset: i64) -> int:
        return self._holdings.lots.get(self._first_lots + asset)

    def offered(self, asset: i64) -> int:
        """The lots that its resting orders would sell."""
        return self._holdings.offered.get(self._first_lots + asset)

    def add_cash(self, amount: int) -> None:
        self._holdings.cash.add(self._row, amount)

    def add_lots(self, asset: i64, lots: int) -> None:
        self._holdings.lots.add(self._first_lots + asset, lots)

    def offer(self, asset: i64, lots: int) -> None:
        self._holdings.offered.add(self._first_lots + asset, lots)

    def resting_order(self, order_id: i64) -> Order | None:
        for order in self.resting:
            if order.id == order_id:
                return order
        return None

    def remember(self, order: Order) -> None:
        self.resting = append(self.resting, order)

    def forget(self, order: Order) -> None:
        index: i64 = 0
        while self.resting[index] is not order:
            index += 1
        self.resting, _ = pop(self.resting, index)

    def owes(self) -> bool:
        return self.cash < 0 or any(self.position(asset) < 0 for asset in range(self._holdings.assets))
