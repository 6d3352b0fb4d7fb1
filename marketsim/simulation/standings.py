"""Each slot's draws and final account, as packed rows: a large population's are too many to gather one by one."""

from typing import Final

from librt.strings import BytesWriter, write_f64_le

from marketsim.exchange.ledger import Ledger
from marketsim.simulation.floor import Seat
from marketsim.simulation.opening import initial_cash
from marketsim.simulation.slots import Slot

COLUMNS: Final = (
    "type", "latency", "signal_error_bp", "leverage_cap", "lots", "cash", "final_lots", "final_cash", "final_wealth",
    "fees", "dividends", "orders", "rejected_orders", "last_rejection", "volume", "frozen",
)  # fmt: skip


def standings(
    slots: list[Slot], seats: list[list[Seat]], ledger: Ledger, types: dict[str, int], price: int, price_step: float
) -> bytes:
    """Little-endian doubles, with money in the ledger's units."""
    out = BytesWriter()
    for slot in slots:
        account = ledger.accounts[slot.number]
        write_f64_le(out, float(types[slot.type]))
        write_f64_le(out, float(seats[slot.number][0].latency_ticks))
        write_f64_le(out, slot.signal_error_bp)
        write_f64_le(out, slot.leverage)
        write_f64_le(out, float(slot.lots))
        write_f64_le(out, float(initial_cash(slot, price, price_step)))
        write_f64_le(out, float(sum(account.position(asset) for asset in range(len(ledger.marks)))))
        write_f64_le(out, float(account.cash))
        write_f64_le(out, float(ledger.equity(account)))
        write_f64_le(out, float(account.fees))
        write_f64_le(out, float(account.dividends))
        write_f64_le(out, float(account.orders_sent))
        write_f64_le(out, float(account.orders_rejected))
        write_f64_le(out, float(account.last_rejection))
        write_f64_le(out, float(account.volume))
        write_f64_le(out, 1.0 if account.frozen else 0.0)
    return out.getvalue()
