"""The two forms of an answer, one order or a list: the schema that a model is given, and the reading of its text."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from marketsim.llm.decision import SIDES, Decision, OrderTerms, OrderType, Side
from marketsim.llm.own_fields import OwnField
from marketsim.llm.schemas import Forecast, Integer, Schema, nullable, object_schema
from marketsim.messages.reading import MalformedError, last_object


def _lower_case(word: Any) -> Any:
    """Anthropic does not guarantee the letter case of an enum's value."""
    return word.lower() if isinstance(word, str) else word


_AnyCase = BeforeValidator(_lower_case)


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


# A model's fields are those of its base classes from the last to the first, which is their order in an answer.


class _Order(_Written):
    asset: Integer | None = None
    side: Annotated[Side | None, _AnyCase] = None
    order_type: Annotated[OrderType | None, _AnyCase] = None
    quantity: Integer | None = None
    limit_price: float | None = None


class _Words(_Written):
    confidence: Annotated[float, Field(ge=0, le=1)]
    rationale: str
    forecast: Forecast | None = None
    note: str | None = None
    post: str | None = None


class _Action(_Written):
    action: Annotated[Literal["order", "cancel", "hold"], _AnyCase]


class _Lists(_Written):
    cancel: list[Integer] | None = None
    orders: list[_Order] | None


class _OneOrder(_Words, _Order, _Action):
    pass


class _OrderList(_Words, _Lists):
    pass


Model = TypeVar("Model", bound=_Written)
ANSWER_KEYS = frozenset({*_OneOrder.model_fields, *_OrderList.model_fields})
_ORDER_KEYS, _WORD_KEYS = tuple(_Order.model_fields), tuple(_Words.model_fields)
answer_text = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class AnswerForm:
    """The fields that a model is asked for, and the units that it writes prices in."""

    assets: int = 1
    forecast: bool = False
    note_chars: int = 0
    post_chars: int = 0
    price_scale: float = 1.0
    rationale_first: bool = False
    rationale_chars: int = 300
    sides: tuple[Side, Side] = SIDES  # In the order in which they are listed.
    max_orders: int = 1
    fields: tuple[OwnField, ...] = ()

    @property
    def schema(self) -> Schema:
        """The same for every request. It has no bounds, which some providers refuse: `read` checks them."""
        terms: dict[str, Schema] = {
            "asset": {"type": "integer"},
            "side": {"type": "string", "enum": list(self.sides)},
            "order_type": {"type": "string", "enum": ["limit", "market"]},
            "quantity": {"type": "integer"},
        }
        price = {"limit_price": nullable({"type": "number"})}
        return self.object_of(
            {
                "action": {"type": "string", "enum": ["order", "cancel", "hold"]},
                **{name: nullable(kind) for name, kind in terms.items()},
                **price,
                "cancel": {"type": "array", "items": {"type": "integer"}},
                "orders": {"type": "array", "items": self.order_of(terms | price)},
                "confidence": {"type": "number"},
                "rationale": {"type": "string"},
                "forecast": {"type": "number"},
                "note": nullable({"type": "string"}),
                "post": nullable({"type": "string"}),
                **{own.name: own.schema for own in self.fields},
            }
        )

    def object_of(self, schemas: Schema) -> Schema:
        """From the schema of every field of a decision, that of an answer: the fields that are asked for, in order."""
        asked = {"asset": self.assets > 1, "forecast": self.forecast, "note": self.note_chars, "post": self.post_chars}
        model = _OrderList if self.max_orders > 1 else _OneOrder
        names = [*(["rationale"] if self.rationale_first else []), *model.model_fields, *(f.name for f in self.fields)]
        return object_schema({name: schemas[name] for name in names if asked.get(name, True)})

    def order_of(self, schemas: Schema) -> Schema:
        """The same for one order of a list."""
        return object_schema(
            {name: schemas[name] for name in _Order.model_fields if name != "asset" or self.assets > 1}
        )

    def read(self, text: str) -> Decision:
        as_list = self.max_orders > 1
        return self.decision_in(
            last_object(text, "orders", "a list of orders") if as_list else last_object(text, "action")
        )

    def decision_in(self, answer: dict[str, Any]) -> Decision:
        """In the market's own prices, with every text but the rationale cut to its limit."""
        scale, as_list, found = 1 / self.price_scale, self.max_orders > 1, dict(answer)
        fields = {own.name: own.scaled(own.read(found), scale) for own in self.fields}
        if as_list:
            listed = _validated(_OrderList, found)
            orders = tuple([_terms(order, scale) for order in listed.orders or ()])
            decision = Decision(orders, tuple(listed.cancel or ()), False, None, *self._words(listed, scale), fields)
        else:
            one = _validated(_OneOrder, found)
            orders = (_terms(one, scale),) if one.action == "order" else ()
            decision = Decision(orders, (), one.action == "cancel", one.asset, *self._words(one, scale), fields)
        if self.forecast and decision.forecast is None:
            raise MalformedError("forecast: Field required")
        return decision

    def write(self, decision: Decision) -> str:
        """What a model would have answered."""
        return answer_text(self.answer_of(decision))

    def answer_of(self, decision: Decision) -> dict[str, Any]:
        """The JSON object of that answer."""
        scale, orders = self.price_scale, decision.orders
        if self.max_orders > 1:
            answer: dict[str, Any] = {"cancel": [*decision.cancel], "orders": [_written(one, scale) for one in orders]}
        else:
            answer = {"action": decision.action, **(_written(orders[0], scale) if orders else {})}
        for name, value in zip(_WORD_KEYS, self._words(decision, scale), strict=True):
            if value is not None:
                answer[name] = value
        for own in self.fields:
            answer[own.name] = own.scaled(decision.fields[own.name], scale)
        return answer

    def _words(self, said: _Words | Decision, scale: float) -> tuple[float, str, float | None, str | None, str | None]:
        """In the order of `_Words`, which is also that of `Decision`."""
        return (
            said.confidence,
            said.rationale,
            said.forecast * scale if self.forecast and said.forecast else None,
            (said.note or "")[: self.note_chars] or None,
            (said.post or "").strip()[: self.post_chars] or None,
        )


def _terms(order: _Order, scale: float) -> OrderTerms:
    price = order.limit_price * scale if order.order_type == "limit" and order.limit_price is not None else None
    return OrderTerms(order.asset, order.side, order.order_type, order.quantity, price)


def _written(order: OrderTerms, scale: float) -> dict[str, Any]:
    terms = order.asset, order.side, order.order_type, order.quantity, order.limit_price and order.limit_price * scale
    return {name: term for name, term in zip(_ORDER_KEYS, terms, strict=True) if term is not None}


def _validated(model: type[Model], found: dict[str, Any]) -> Model:
    try:
        return model.model_validate(found)
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
