"""Accounts. What every period's payments touch lies side by side in memory, so that a large population is quick."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from marketsim.exchange.orders import BILLION, Order

_ROOMY: Final = 1 << 60  # Below this, the machine's own arithmetic cannot wrap in a period's payments.


class Column:
    """A sum that does not fit 64 bits raises instead of wrapping."""

    def __init__(self, size: int) -> None:
        self._values = vec[i64]([0] * size)

    def get(self, row: int) -> int:
        return int(self._values[row])

    def add(self, row: int, amount: int) -> None:
        self._values[row] = int(self._values[row]) + amount

    def add_interest(self, rows: int, rate_ppb: int) -> int:
        """To the positive entries among the first rows, rounded down. Returns the sum. The rate is at most 200%."""
        values, rate, billions, rest = self._values, i64(rate_ppb), i64(0), i64(0)
        for row in range(i64(rows)):
            amount = values[row]
            if amount >= _ROOMY:
                raise OverflowError("a balance has outgrown the ledger's 64 bits")
            if amount > 0:
                interest = amount // BILLION * rate + amount % BILLION * rate // BILLION
                values[row] = amount + interest
                billions += interest // BILLION
                rest += interest % BILLION
        return int(billions) * BILLION + int(rest)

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
        self.assets = assets
        self.cash = Column(accounts)
        self.dividends = Column(accounts)
        self.lots = Column(accounts * assets)
        self.offered = Column(accounts * assets)


@mypyc_attr(acyclic=True)
class Account:
    def __init__(self, slot: int, row: int, holdings: Holdings) -> None:
        self.slot = slot
        self._row = row
        self._first_lots = row * holdings.assets
        self._holdings = holdings
        self.reserved_cash = 0
        self.resting: dict[int, Order] = {}
        self.leverage_percent = 100  # The cap on positions, as a percentage of equity.
        self.frozen = False
        self.watched = False
        self.called_at = -1  # The tick of a margin call that is still open.
        self.orders_sent = 0
        self.orders_rejected = 0
        self.last_rejection = 0  # The reason, once an order has been rejected.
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

    def position(self, asset: int) -> int:
        return self._holdings.lots.get(self._first_lots + asset)

    def offered(self, asset: int) -> int:
        """The lots that its resting orders would sell."""
        return self._holdings.offered.get(self._first_lots + asset)

    def add_cash(self, amount: int) -> None:
        self._holdings.cash.add(self._row, amount)

    def add_lots(self, asset: int, lots: int) -> None:
        self._holdings.lots.add(self._first_lots + asset, lots)

    def offer(self, asset: int, lots: int) -> None:
        self._holdings.offered.add(self._first_lots + asset, lots)

    def owes(self) -> bool:
        return self.cash < 0 or any(self.position(asset) < 0 for asset in range(self._holdings.assets))
