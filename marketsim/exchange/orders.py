"""Orders, and the rules of the exchange that takes them.

Prices are whole price steps. Cash is in a finer unit, `Rules.cash_per_step` to a step.
Codes, ids and indices are `i64`, which is quick but wraps. Prices, lots and cash are `int`, and a product of
the two kinds would be `i64`: hence `signed`.
"""

from dataclasses import dataclass
from typing import Final

from mypy_extensions import i64, mypyc_attr

BUY: Final = 1
SELL: Final = -1

LIMIT: Final = 0
MARKET: Final = 1
IMMEDIATE_OR_CANCEL: Final = 2
POST_ONLY: Final = 3
CANCEL: Final = 4
ORDER_KINDS: Final = ("limit", "market", "immediate_or_cancel", "post_only", "cancel")

MAX_PRICE: Final = 1_000_000_000
MAX_LOTS: Final = 1_000_000_000

# Accounts that belong to no trader.
BANK: Final = -1
OUTSIDE_SELLER: Final = -2

MILLION: Final = 1_000_000
BILLION: Final = 1_000_000_000


def signed(side: i64, amount: int) -> int:
    """`side * amount`. Compiled, a product with a negative factor takes a path that is twenty times slower."""
    return amount if side == BUY else -amount


@dataclass(frozen=True)
class Rules:
    cash_per_step: int = 1
    taker_fee_ppm: int = 0
    maker_fee_ppm: int = 0  # Negative for a rebate.
    auction_every_ticks: int = 0  # 0 for a continuous book.
    auction_collar_ppm: int = 100_000  # How far from the last price a market order bids in an auction.
    band_ppm: int = 0  # 0 for no halts.
    band_window_ticks: int = 20
    halt_ticks: int = 5
    short_sales: bool = False
    maintenance_ppm: int = 750_000  # Of the equity that an account's leverage cap asks for.
    grace_ticks: int = 1
    auctions_must_clear: bool = False

    def fee_per_lot(self, price: int, fee_ppm: int) -> int:
        """Rounded in the exchange's favour, and per lot, so that splitting a fill changes nothing."""
        if fee_ppm == 0:
            return 0
        if fee_ppm < 0:
            return -(price * self.cash_per_step * -fee_ppm // MILLION)
        return (price * self.cash_per_step * fee_ppm + MILLION - 1) // MILLION

    def cost_per_lot(self, price: int) -> int:
        """The most that buying a lot at `price` can cost."""
        return price * self.cash_per_step + self.fee_per_lot(price, max(self.taker_fee_ppm, self.maker_fee_ppm))


@mypyc_attr(acyclic=True, free_list_len=1)  # Compiled, it then costs the garbage collector nothing.
class Order:
    """An instruction to the exchange. Once it is accepted, `lots` counts down to zero."""

    def __init__(self, kind: i64, side: i64, lots: int, price: int = 0, ttl_ticks: int = 0, asset: i64 = 0) -> None:
        self.kind = kind
        self.side = side
        self.lots = lots
        self.price = price
        self.ttl_ticks = ttl_ticks  # 0 rests until it is cancelled.
        self.asset = asset
        self.target: i64 = 0  # For a cancel: an order's id, or 0 for all of the sender's in this asset.
        self.forced = False  # Sent by the bank: no limit on credit blocks it, and the debtor cannot withdraw it.
        self.id: i64 = 0
        self.slot: i64 = 0
        self.reserved_per_lot = 0
        self.due_tick = 0  # When it arrives, and then when it expires, while a `Timetable` holds it.


def cancellation(target: i64 = 0, asset: i64 = 0) -> Order:
    order = Order(CANCEL, 0, 0, 0, 0, asset)
    order.target = target
    return order
