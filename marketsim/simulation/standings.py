"""Each slot's draws and final account, as packed columns: a large population's are too many to gather one by one."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from marketsim.exchange.ledger import Ledger
from marketsim.simulation.floor import Seat
from marketsim.simulation.opening import initial_cash
from marketsim.simulation.slots import Slot

COLUMNS: Final = (
    "type", "latency", "signal_error_bp", "leverage_cap", "lots", "cash", "final_lots", "final_cash", "final_wealth",
    "fees", "dividends", "orders", "rejected_orders", "last_rejection", "volume", "frozen",
)  # fmt: skip


class _Table:
    """It is filled row by row, and lies in memory column by column, as a frame does."""

    def __init__(self, rows: i64) -> None:
        self.numbers: Final = vec[float]([0.0] * (rows * len(COLUMNS)))
        self._rows = rows
        self._at: i64 = 0

    def start_row(self, row: i64) -> None:
        self._at = row

    def put(self, number: float) -> None:
        self.numbers[self._at] = number
        self._at += self._rows


def standings(
    slots: list[Slot], seats: list[Seat], ledger: Ledger, types: dict[str, int], price: int, price_step: float
) -> vec[float]:
    """COLUMNS, one after the other, with money in the ledger's units."""
    table = _Table(len(slots))
    for slot in slots:
        account = ledger.accounts[slot.number]
        table.start_row(slot.number)
        table.put(float(types[slot.type]))
        table.put(float(seats[slot.number].latency_ticks))
        table.put(slot.signal_error_bp)
        table.put(slot.leverage)
        table.put(float(slot.lots))
        table.put(float(initial_cash(slot, price, price_step)))
        table.put(float(sum(account.position(asset) for asset in range(len(ledger.marks)))))
        table.put(float(account.cash))
        table.put(float(ledger.equity(account)))
        table.put(float(account.fees))
        table.put(float(account.dividends))
        table.put(float(account.orders_sent))
        table.put(float(account.orders_rejected))
        table.put(float(account.last_rejection))
        table.put(float(account.volume))
        table.put(1.0 if account.frozen else 0.0)
    return table.numbers
