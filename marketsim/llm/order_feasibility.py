"""Whether a decision is one that its trader can carry out."""

from dataclasses import dataclass

from marketsim.exchange.orders import MAX_PRICE
from marketsim.llm.decision import Decision
from marketsim.messages import Verdict


@dataclass(frozen=True)
class Limits:
    """What a trader can do in one asset. Money is in currency."""

    mid: float
    market_price: float  # The best ask, or the midpoint without one.
    price_step: float
    fee: float
    buying_power: float
    sellable_lots: int
    max_lots: int
    halted: bool = False

    def affordable_lots(self, side: str, limit_price: float | None) -> int:
        if side == "sell":
            return self.sellable_lots
        # The allowance keeps floating-point error from refusing an order that takes exactly all of the cash.
        return int(self.buying_power / ((limit_price or self.market_price) * (1 + self.fee)) * (1 + 1e-12))


def judge(decision: Decision, limits: tuple[Limits, ...]) -> Verdict[Decision]:
    """Nothing is repaired: an order that is too large is a hold, not a smaller order."""
    if decision.action != "order":
        return Verdict(decision)
    side, quantity = decision.side, decision.quantity
    if side is None or decision.order_type is None or quantity is None:
        return Verdict(decision, "malformed", "an order needs a side, an order_type and a quantity")
    if (decision.asset is None and len(limits) > 1) or not 0 <= (decision.asset or 0) < len(limits):
        return Verdict(decision, "malformed", "an order needs one of the assets")
    allowed = limits[decision.asset or 0]
    price = decision.limit_price if decision.order_type == "limit" else None
    if decision.order_type == "limit" and price is None:
        return Verdict(decision, "malformed", "a limit order needs a limit_price")
    if price is not None and not 0.999999 <= price / allowed.price_step <= MAX_PRICE:
        return Verdict(decision, "infeasible", "the limit_price is outside the prices that can be quoted")
    if not 1 <= quantity <= allowed.max_lots:
        return Verdict(decision, "infeasible", f"the quantity is not from 1 to {allowed.max_lots}")
    if quantity > allowed.affordable_lots(side, price):
        return Verdict(decision, "infeasible", "not enough cash" if side == "buy" else "not enough lots")
    return Verdict(decision)
