"""Whether a decision is one that its trader can carry out."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from marketsim.config.llm import MAX_OPEN_ORDERS
from marketsim.exchange.orders import MAX_PRICE
from marketsim.llm.decision import Decision, OrderTerms, Side
from marketsim.messages import Verdict


class Resting(NamedTuple):
    """What is left of one of the trader's orders in the book."""

    id: int
    side: Side
    lots: int
    price: float


class Limits(NamedTuple):
    """What a trader can do in one asset. Money is in currency."""

    mid: float
    market_price: float  # The best ask, or the midpoint without one.
    price_step: float
    fee: float
    buying_power: float
    sellable_lots: int
    max_lots: int
    halted: bool = False
    max_orders: int = 1
    resting: tuple[Resting, ...] = ()  # Oldest first. It is empty unless the trader manages its orders.
    short_room: float = -math.inf  # What borrowed lots may be worth. It is part of `sellable_lots`.


def affordable_lots(allowed: Limits, side: str, limit_price: float | None) -> int:
    if side == "sell":
        return allowed.sellable_lots
    # The allowance keeps floating-point error from refusing an order that takes exactly all of the cash.
    return int(allowed.buying_power / ((limit_price or allowed.market_price) * (1 + allowed.fee)) * (1 + 1e-12))


def resting_ids(limits: tuple[Limits, ...]) -> tuple[int, ...]:
    return tuple(sorted([order.id for allowed in limits for order in allowed.resting]))


def after_cancelling(limits: tuple[Limits, ...], ids: Collection[int]) -> tuple[Limits, ...]:
    """With the cash and the lots that those orders had set aside."""
    if not ids:
        return limits
    freed = [[order for order in allowed.resting if order.id in ids] for allowed in limits]
    bids = [one.lots * one.price * (1 + limits[0].fee) for orders in freed for one in orders if one.side == "buy"]
    cash, left = float(sum(bids)), []
    for allowed, orders in zip(limits, freed, strict=True):
        lots = sum(order.lots for order in orders if order.side == "sell")
        resting = tuple([order for order in allowed.resting if order.id not in ids])
        left.append(_changed(allowed, cash, lots, 0, resting))
    return tuple(left)


def after_placing(limits: tuple[Limits, ...], order: OrderTerms) -> tuple[Limits, ...]:
    """Without what the order needs. What it may bring in does not count, since it may not be filled."""
    asset, lots = order.asset or 0, order.quantity or 0
    price = order.limit_price or limits[asset].market_price
    cash = lots * price * (1 + limits[asset].fee) if order.side == "buy" else 0.0
    sold, resting = lots if order.side == "sell" else 0, Resting(0, order.side or "buy", lots, price)
    return tuple(
        _changed(allowed, -cash, 0, sold, (*allowed.resting, resting))
        if number == asset
        else _changed(allowed, -cash, 0, 0, allowed.resting)
        for number, allowed in enumerate(limits)
    )


def _changed(allowed: Limits, cash: float, freed_lots: int, sold_lots: int, resting: tuple[Resting, ...]) -> Limits:
    """After bids have given back that much cash, or taken it if it is negative. Bids and short sales share one cap."""
    mid, short_room = allowed.mid, allowed.short_room + cash
    borrowable = int(max(short_room, 0.0) / mid) - int(max(allowed.short_room, 0.0) / mid)
    power = max(allowed.buying_power + cash, 0.0)
    sellable = max(allowed.sellable_lots + freed_lots + borrowable, 0) - sold_lots
    unchanged = allowed.max_lots, allowed.halted, allowed.max_orders
    return Limits(
        mid, allowed.market_price, allowed.price_step, allowed.fee, power, sellable, *unchanged, resting, short_room
    )


def has_room(limits: tuple[Limits, ...]) -> bool:
    return sum(len(allowed.resting) for allowed in limits) < MAX_OPEN_ORDERS


def judge(decision: Decision, limits: tuple[Limits, ...]) -> Verdict[Decision]:
    """The cancels come first, and then each order is checked against what the orders before it leave.

    Nothing is repaired: an order that is too large is left out, and not made smaller. An answer is infeasible if that
    leaves nothing to do.
    """
    for order in decision.orders:
        if missing := _missing(order, len(limits)):
            return Verdict(decision, "malformed", missing)
    cancel = tuple([number for number in resting_ids(limits) if number in decision.cancel]) if decision.cancel else ()
    left, orders, is_whole = after_cancelling(limits, cancel), [], True
    for place, order in enumerate(decision.orders, 1):
        most = limits[0].max_orders
        obstacle = f"it is not among the first {most}" if place > most else _obstacle(order, left)
        is_whole = is_whole and obstacle == order.left_out
        orders.append(order if is_whole else order._replace(left_out=obstacle))
        if not obstacle and place < len(decision.orders):
            left = after_placing(left, order)
    if not (is_whole and cancel == decision.cancel):
        decision = replace(decision, orders=tuple(orders), cancel=cancel)
    if orders and decision.action == "hold":
        return Verdict(decision, "infeasible", orders[0].left_out)
    return Verdict(decision)


def _missing(order: OrderTerms, assets: int) -> str | None:
    if order.side is None or order.order_type is None or order.quantity is None:
        return "an order needs a side, an order_type and a quantity"
    if (order.asset is None and assets > 1) or not 0 <= (order.asset or 0) < assets:
        return "an order needs one of the assets"
    return "a limit order needs a limit_price" if order.order_type == "limit" and order.limit_price is None else None


def _obstacle(order: OrderTerms, limits: tuple[Limits, ...]) -> str | None:
    allowed, price, quantity = limits[order.asset or 0], order.limit_price, order.quantity or 0
    if price is not None and not 0.999999 <= price / allowed.price_step <= MAX_PRICE:
        return "the limit_price is outside the prices that can be quoted"
    if not 1 <= quantity <= allowed.max_lots:
        return f"the quantity is not from 1 to {allowed.max_lots}"
    if quantity > affordable_lots(allowed, str(order.side), price):
        return "not enough cash" if order.side == "buy" else "not enough lots"
    return None if has_room(limits) else f"{MAX_OPEN_ORDERS} orders are open already"
