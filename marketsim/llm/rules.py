"""Decisions made by rule instead of by a model, within the same limits."""

import math
from collections.abc import Callable

from marketsim.exchange.orders import BUY, CANCEL, MARKET
from marketsim.llm.decision import HOLD, Decision, Side
from marketsim.llm.features import Features
from marketsim.llm.order_feasibility import Limits
from marketsim.streams import Stream
from marketsim.traders.intents import Intent

VALUE_THRESHOLD = 0.005
VALUE_LOTS_PER_PERCENT = 20
VALUE_LIMIT_SHARE = 0.6
RANDOM_PRICE_RANGE = 0.01
APPRAISAL_LOG_SD = 0.04
APPRAISAL_MARGIN = 0.02

ValueRule = Callable[[tuple[Features, ...], tuple[Limits, ...], Stream, float], Decision]
"""Takes what a trader sees and may do in each asset, its draws, and a tilt that it adds to every mispricing."""


def perceived_gap(seen: Features) -> float:
    return seen.private_gap / 2 + seen.public_gap / 4 + seen.news_gap / 4


def value_rule(features: tuple[Features, ...], limits: tuple[Limits, ...], random: Stream, tilt: float = 0) -> Decision:
    """Trades the asset that looks most mispriced, if it is by more than the threshold after the fee."""
    gaps = [perceived_gap(seen) + tilt for seen in features]
    asset = gaps.index(max(gaps, key=abs))
    if (gain := abs(gaps[asset]) - limits[asset].fee) <= VALUE_THRESHOLD:
        return HOLD
    gap = math.copysign(gain, gaps[asset])
    price = limits[asset].mid * (1 + gap / 2) if random.chance(VALUE_LIMIT_SHARE) else None
    return sized_order(limits, asset, "buy" if gap > 0 else "sell", round(gain * 100 * VALUE_LOTS_PER_PERCENT), price)


def appraisal_rule(
    features: tuple[Features, ...], limits: tuple[Limits, ...], random: Stream, tilt: float = 0
) -> Decision:
    """The value rule of a laboratory market: works out the value, with a slip, and quotes one lot on either side of it.

    So thin a book has a stale midpoint, and traders who all leant against it would find nobody to trade with.
    """
    asset = random.below(len(limits))
    worth = limits[asset].mid * (1 + features[asset].public_gap + tilt) * random.lognormal(1, APPRAISAL_LOG_SD)
    margin = APPRAISAL_MARGIN + limits[asset].fee
    if random.chance(0.5):
        return sized_order(limits, asset, "buy", 1, worth * (1 - margin))
    return sized_order(limits, asset, "sell", 1, worth * (1 + margin))


VALUE_RULES: dict[str, ValueRule] = {"midpoint": value_rule, "appraisal": appraisal_rule}
"""By the name that an asset gives in `value_rule`."""


def zero_intelligence(limits: tuple[Limits, ...], random: Stream) -> Decision:
    """A limit order of random side and size, at a random price near the midpoint."""
    asset = random.below(len(limits))
    side: Side = "buy" if random.chance(0.5) else "sell"
    price = limits[asset].mid * (1 + RANDOM_PRICE_RANGE * (2 * random.uniform() - 1))
    return sized_order(limits, asset, side, 1 + random.below(limits[asset].max_lots), price)


def original(intents: list[list[Intent]], limits: tuple[Limits, ...], random: Stream) -> Decision:
    """One order, like a model's answer: picked at random if the slot's own rule wanted several."""
    orders = [(asset, intent) for asset, wanted in enumerate(intents) for intent in wanted if intent.kind != CANCEL]
    if not orders:
        return HOLD
    asset, intent = orders[random.below(len(orders))]
    price = None if intent.kind == MARKET else intent.price
    return sized_order(limits, asset, "buy" if intent.side == BUY else "sell", intent.lots, price)


def sized_order(limits: tuple[Limits, ...], asset: int, side: Side, lots: int, price: float | None) -> Decision:
    """The order, cut down to what the trader may and can do; a hold if that is nothing."""
    allowed = limits[asset]
    if price is not None and not allowed.price_step <= price < math.inf:
        return HOLD
    lots = min(lots, allowed.max_lots, allowed.affordable_lots(side, price))
    if lots < 1:
        return HOLD
    return Decision(
        action="order",
        asset=asset if len(limits) > 1 else None,
        side=side,
        order_type="market" if price is None else "limit",
        quantity=lots,
        limit_price=price,
        confidence=1.0,
        rationale="",
    )
