"""The event log, and the tape of trades: rows of packed 64-bit integers. docs/model.md explains each row."""

from typing import Final

from librt.strings import BytesWriter, write_i64_le
from mypy_extensions import i64

from marketsim.exchange.orders import Order

TICK: Final = 0
ENDOW: Final = 1
SUBMIT: Final = 2
ACCEPT: Final = 3
REJECT: Final = 4
TRADE: Final = 5
CANCEL: Final = 6
EXPIRE: Final = 7
DIVIDEND: Final = 8
INTEREST: Final = 9
LOAN_INTEREST: Final = 10
BORROW_FEE: Final = 11
MARGIN_CALL: Final = 12
LIQUIDATE: Final = 13
BANKRUPT: Final = 14
BAIL_IN: Final = 15
HALT: Final = 16
RESUME: Final = 17
AUCTION: Final = 18
SHOCK: Final = 19
KINDS: Final = (
    "tick", "endow", "submit", "accept", "reject", "trade", "cancel", "expire", "dividend", "interest",
    "loan_interest", "borrow_fee", "margin_call", "liquidate", "bankrupt", "bail_in", "halt", "resume",
    "auction", "shock",
)  # fmt: skip

# Why an order was rejected or cancelled.
NO_REASON: Final = 0
BAD_ORDER: Final = 1
BAD_LOTS: Final = 2
BAD_PRICE: Final = 3
INSUFFICIENT_CASH: Final = 4
INSUFFICIENT_LOTS: Final = 5
NO_LIQUIDITY: Final = 6
WOULD_CROSS: Final = 7
HALTED: Final = 8
FROZEN: Final = 9
UNKNOWN_ORDER: Final = 10
REQUESTED: Final = 11
SELF_TRADE: Final = 12
UNFILLED: Final = 13
MARGIN: Final = 14
REASONS: Final = (
    "none", "bad_order", "bad_lots", "bad_price", "insufficient_cash", "insufficient_lots", "no_liquidity",
    "would_cross", "halted", "frozen", "unknown_order", "requested", "self_trade", "unfilled", "margin",
)  # fmt: skip

EVENT_COLUMNS: Final = (
    "tick", "kind", "asset", "slot", "order", "side", "price", "lots", "cash", "other_slot", "other_order", "detail",
)  # fmt: skip
TRADE_COLUMNS: Final = ("tick", "asset", "price", "lots", "buyer", "seller", "aggressor", "double_mid_before")


class EventLog:
    """An event's sequence number is its position."""

    def __init__(self) -> None:
        self.tick = 0
        self.count: i64 = 0
        self._events = BytesWriter()
        self._earlier_events: list[bytes] = []
        self._trades: Final = BytesWriter()

    def record(
        self,
        kind: i64,
        asset: i64 = 0,
        slot: i64 = 0,
        order: i64 = 0,
        side: i64 = 0,
        price: i64 = 0,
        lots: i64 = 0,
        cash: i64 = 0,
        other_slot: i64 = 0,
        other_order: i64 = 0,
        detail: i64 = 0,
    ) -> None:
        out = self._events
        write_i64_le(out, self.tick)
        write_i64_le(out, kind)
        write_i64_le(out, asset)
        write_i64_le(out, slot)
        write_i64_le(out, order)
        write_i64_le(out, side)
        write_i64_le(out, price)
        write_i64_le(out, lots)
        write_i64_le(out, cash)
        write_i64_le(out, other_slot)
        write_i64_le(out, other_order)
        write_i64_le(out, detail)
        self.count += 1

    def order(self, kind: i64, order: Order, detail: i64) -> None:
        price, lots, cash = order.price, order.lots, order.reserved_per_lot
        self.record(kind, order.asset, order.slot, order.id, order.side, price, lots, cash, 0, order.target, detail)

    def trade(
        self, buy: Order, sell: Order, price: i64, lots: i64, aggressor: i64, buy_fee: i64, sell_fee: i64, mid: i64
    ) -> None:
        self.record(TRADE, buy.asset, buy.slot, buy.id, aggressor, price, lots, buy_fee, sell.slot, sell.id, sell_fee)
        out = self._trades
        write_i64_le(out, self.tick)
        write_i64_le(out, buy.asset)
        write_i64_le(out, price)
        write_i64_le(out, lots)
        write_i64_le(out, buy.slot)
        write_i64_le(out, sell.slot)
        write_i64_le(out, aggressor)
        write_i64_le(out, mid)

    def new_event_bytes(self) -> bytes:
        """The events since the last call, so that following the log takes no longer as it grows."""
        self._earlier_events.append(self._events.getvalue())
        self._events = BytesWriter()
        return self._earlier_events[-1]

    def event_bytes(self) -> bytes:
        return b"".join([*self._earlier_events, self._events.getvalue()])

    def trade_bytes(self) -> bytes:
        return self._trades.getvalue()
