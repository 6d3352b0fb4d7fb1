"""What a trader can ask for. Prices are in currency; a limit is rounded to the step that is no worse for the trader."""

import math
import operator
from typing import SupportsIndex

from mypy_extensions import i64, mypyc_attr

from marketsim.exchange.orders import (
    BUY,
    CANCEL,
    IMMEDIATE_OR_CANCEL,
    LIMIT,
    MARKET,
    MAX_LOTS,
    POST_ONLY,
    SELL,
    Order,
    cancellation,
)


@mypyc_attr(acyclic=True, free_list_len=1)
class Intent:
    """Made by `limit`, `market_order`, `immediate_or_cancel`, `post_only` or `cancel`.

    A side is declared as `float` because compiled code then takes any number, such as `np.sign(gap)`, at no cost.
    """

    def __init__(self, kind: i64, side: float, lots: SupportsIndex, price: float, ttl_ticks: SupportsIndex) -> None:
        if kind != CANCEL and side != BUY and side != SELL:
            raise ValueError(f"an order's side is BUY (1) or SELL (-1), not {side!r}")
        self.kind = kind
        self.side: i64 = 0 if kind == CANCEL else BUY if side == BUY else SELL
        self.lots = whole(lots)
        self.price = float(price)  # Uncompiled, a float32 would otherwise round to another step.
        self.ttl_ticks = whole(ttl_ticks)
        self.target: i64 = 0

    def __getnewargs__(self) -> tuple[int, int, int, float, int]:
        """Without this, a compiled class cannot be copied or pickled."""
        return self.kind, self.side, self.lots, self.price, self.ttl_ticks

    def to_order(self, asset: i64, price_step: float) -> Order:
        if self.kind == CANCEL:
            return cancellation(self.target, asset)
        price = 0 if self.kind == MARKET else price_in_steps(self.side, self.price, price_step)
        return Order(self.kind, self.side, self.lots, price, self.ttl_ticks, asset)


def whole(number: SupportsIndex) -> int:
    """Accepts NumPy's integers, which compiled code would refuse as `int`."""
    return number if isinstance(number, int) else operator.index(number)


def as_intents(returned: object, trader: object) -> list[Intent]:
    """Checks what a trader of the user's own returned from `decide`."""
    if isinstance(returned, list) and all(isinstance(one, Intent) for one in returned):
        return returned
    raise TypeError(f"{type(trader).__name__}.decide must return a list of intents, not {repr(returned)[:80]}")


def price_in_steps(side: int, price: float, price_step: float) -> int:
    """0, which the exchange rejects, for a price that is below one step or not a number."""
    steps = price / price_step
    if not 0.999999 <= steps < math.inf:
        return 0
    # The allowance keeps a price that is on a step, but for floating-point error, on that step.
    return math.floor(steps + 1e-6) if side == BUY else math.ceil(steps - 1e-6)


def limit(side: float, lots: SupportsIndex, price: float, ttl_ticks: SupportsIndex = 20) -> Intent:
    """Trades at `price` or better, and rests for `ttl_ticks` (0: until cancelled)."""
    return Intent(LIMIT, side, lots, price, ttl_ticks)


def market_order(side: float, lots: SupportsIndex) -> Intent:
    """Trades at once at any price, as far as the book and the trader's cash reach."""
    return Intent(MARKET, side, lots, 0.0, 0)


def immediate_or_cancel(side: float, lots: SupportsIndex, price: float) -> Intent:
    """Trades at once at `price` or better; the rest is cancelled."""
    return Intent(IMMEDIATE_OR_CANCEL, side, lots, price, 0)


def post_only(side: float, lots: SupportsIndex, price: float, ttl_ticks: SupportsIndex = 20) -> Intent:
    """A limit order that is rejected if it would trade on arrival."""
    return Intent(POST_ONLY, side, lots, price, ttl_ticks)


def cancel(order_id: SupportsIndex = 0) -> Intent:
    """Cancels one of `Observation.open_orders`, or by default all of them."""
    intent = Intent(CANCEL, 0.0, 0, 0.0, 0)
    intent.target = min(max(whole(order_id), -1), MAX_LOTS * MAX_LOTS)
    return intent
