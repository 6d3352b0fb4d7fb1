"""A trading decision, whether a model or a rule made it. Prices are the market's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Side = Literal["buy", "sell"]
SIDES: tuple[Side, Side] = ("buy", "sell")
OrderType = Literal["limit", "market"]
FieldValue = int | float | bool | str


class OrderTerms(NamedTuple):
    """An order as it was asked for. A term that is None was not given."""

    asset: int | None
    side: Side | None
    order_type: OrderType | None
    quantity: int | None
    limit_price: float | None  # None for a market order.
    left_out: str | None = None  # Why it cannot be placed, once the decision has been judged.


@dataclass
class Decision:
    """It is never changed once it has been handed on. It is not frozen only because that is slow to make."""

    orders: tuple[OrderTerms, ...] = ()
    cancel: tuple[int, ...] = ()  # The trader's own ids.
    cancel_all: bool = False
    asset: int | None = None  # The one that an answer with a single order names. Its forecasts are for that asset.
    confidence: float = 1.0
    rationale: str = ""
    forecast: float | None = None
    note: str | None = None
    post: str | None = None
    fields: Mapping[str, FieldValue] = field(default_factory=dict)

    @property
    def placed(self) -> tuple[OrderTerms, ...]:
        return tuple([order for order in self.orders if not order.left_out])

    @property
    def action(self) -> Literal["order", "cancel", "hold"]:
        if any(not order.left_out for order in self.orders):
            return "order"
        return "cancel" if self.cancel or self.cancel_all else "hold"


HOLD = Decision()
