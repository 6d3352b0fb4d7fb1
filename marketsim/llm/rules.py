"""Decisions made by rule instead of by a model, within the same limits.

Where a model may send several orders, so may a rule: the two value rules then quote both sides.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from marketsim.llm.decision import SIDES, Decision, OrderTerms, Side
from marketsim.llm.features import Features
from marketsim.llm.order_feasibility import (
    Limits,
    affordable_lots,
    after_cancelling,
    after_placing,
    has_room,
    resting_ids,
)
from marketsim.streams import Stream

VALUE_THRESHOLD = 0.005
VALUE_LOTS_PER_PERCENT = 20
VALUE_LIMIT_SHARE = 0.6
VALUE_QUOTE_LOTS = 10
RANDOM_PRICE_RANGE = 0.01
APPRAISAL_LOG_SD = 0.04
APPRAISAL_MARGIN = 0.02
APPRAISAL_QUOTE_SHARE = 0.1  # Of the largest order.

ValueRule = Callable[[tuple[Features, ...], tuple[Limits, ...], Stream, float], Decision]
"""Takes what a trader sees and may do in each asset, its draws, and a tilt that it adds to every mispricing."""


class Wish(NamedTuple):
    """An order before it is cut down to what the trader may and can do."""

    asset: int
    side: Side
    lots: int
    price: float | None  # None for a market order.


def perceived_gap(seen: Features) -> float:
    return seen.private_gap / 2 + seen.public_gap / 4 + seen.news_gap / 4


def value_rule(features: tuple[Features, ...], limits: tuple[Limits, ...], random: Stream, tilt: float = 0) -> Decision:
    """Trades the asset that looks most mispriced, if it is by more than the threshold after the fee."""
    gaps = [perceived_gap(seen) + tilt for seen in features]
    if limits[0].max_orders > 1:
        return renewing(limits, _value_quotes(gaps, limits))
    asset = gaps.index(max(gaps, key=abs))
    if (gain := abs(gaps[asset]) - limits[asset].fee) <= VALUE_THRESHOLD:
        return renewing(limits, [])
    gap = math.copysign(gain, gaps[asset])
    price = limits[asset].mid * (1 + gap / 2) if random.chance(VALUE_LIMIT_SHARE) else None
    lots = round(gain * 100 * VALUE_LOTS_PER_PERCENT)
    return renewing(limits, [Wish(asset, "buy" if gap > 0 else "sell", lots, price)])


def _value_quotes(gaps: list[float], limits: tuple[Limits, ...]) -> Iterator[Wish]:
    """The threshold and the fee away from the trader's estimate, and larger on the side that the mispricing favours."""
    for asset in sorted(range(len(gaps)), key=lambda asset: -abs(gaps[asset])):
        gap, allowed = gaps[asset], limits[asset]
        for sign in (1, -1) if gap > 0 else (-1, 1):
            lots = max(round((sign * gap - allowed.fee) * 100 * VALUE_LOTS_PER_PERCENT), VALUE_QUOTE_LOTS)
            price = allowed.mid * (1 + gap) * (1 - sign * (VALUE_THRESHOLD + allowed.fee))
            yield Wish(asset, "buy" if sign > 0 else "sell", lots, price)


def appraisal_rule(
    features: tuple[Features, ...], limits: tuple[Limits, ...], random: Stream, tilt: float = 0
) -> Decision:
    """The value rule where dividends are stated: works out the value, with a slip, and quotes on either side of it.

    So thin a book has a stale midpoint, and traders who all leant against it would find nobody to trade with.
    """
    first, several, wishes = random.below(len(limits)), limits[0].max_orders > 1, []
    for asset in [*range(first, len(limits)), *range(first)] if several else [first]:
        allowed = limits[asset]
        worth = allowed.mid * (1 + features[asset].public_gap + tilt) * random.lognormal(1, APPRAISAL_LOG_SD)
        margin = APPRAISAL_MARGIN + allowed.fee
        lots = math.ceil(allowed.max_lots * APPRAISAL_QUOTE_SHARE) if several else 1
        quotes = [Wish(asset, "buy", lots, worth * (1 - margin)), Wish(asset, "sell", lots, worth * (1 + margin))]
        quotes = quotes if random.chance(0.5) else quotes[::-1]
        wishes += quotes if several else quotes[:1]
    return renewing(limits, wishes)


VALUE_RULES: dict[str, ValueRule] = {"midpoint": value_rule, "appraisal": appraisal_rule}
"""By the name that an asset gives in `value_rule`."""


def zero_intelligence(limits: tuple[Limits, ...], random: Stream) -> Decision:
    """A random number of limit orders, each of random side and size, at a random price near the midpoint."""
    most, wishes = limits[0].max_orders, []
    for _ in range(1 + random.below(most) if most > 1 else 1):
        asset = random.below(len(limits))
        side = SIDES[0] if random.chance(0.5) else SIDES[1]
        price = limits[asset].mid * (1 + RANDOM_PRICE_RANGE * (2 * random.uniform() - 1))
        wishes.append(Wish(asset, side, 1 + random.below(limits[asset].max_lots), price))
    return renewing(limits, wishes)


def renewing(limits: tuple[Limits, ...], wishes: Iterable[Wish]) -> Decision:
    """The orders, in place of all that the trader has open."""
    return fitted(limits, wishes, resting_ids(limits))


def fitted(limits: tuple[Limits, ...], wishes: Iterable[Wish], cancel: tuple[int, ...] = ()) -> Decision:
    """The orders, each cut down to what the trader may and can do, and dropped if that is nothing.

    An answer with one order cannot cancel as well, so it cancels only when it places nothing.
    """
    most, orders = limits[0].max_orders, list[OrderTerms]()
    left = after_cancelling(limits, cancel) if most > 1 else limits
    for wish in wishes:
        if has_room(left) and (order := _sized(left, wish)):
            orders.append(order)
            if len(orders) == most:
                break
            left = after_placing(left, order)
    if most > 1:
        return Decision(tuple(orders), cancel)
    return Decision(tuple(orders), asset=orders[0].asset) if orders else Decision(cancel_all=bool(cancel))


def _sized(limits: tuple[Limits, ...], wish: Wish) -> OrderTerms | None:
    allowed, price = limits[wish.asset], wish.price
    if price is not None and not allowed.price_step <= price < math.inf:
        return None
    if (lots := min(wish.lots, allowed.max_lots, affordable_lots(allowed, wish.side, price))) < 1:
        return None
    asset = wish.asset if len(limits) > 1 else None
    return OrderTerms(asset, wish.side, "market" if price is None else "limit", lots, price)
