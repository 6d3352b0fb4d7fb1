"""A trading decision: the schema that a model is given, and the reading of what it sends back."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from marketsim.messages.reading import MalformedError, last_object

Side = Literal["buy", "sell"]
SIDES: tuple[Side, Side] = ("buy", "sell")


def _whole(number: Any) -> Any:
    """JSON has one kind of number, so 10.0 is an integer."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _lower_case(word: Any) -> Any:
    """Anthropic does not guarantee the letter case of an enum's value."""
    return word.lower() if isinstance(word, str) else word


Integer = Annotated[int, Field(gt=-(2**63), lt=2**63), BeforeValidator(_whole)]
_AnyCase = BeforeValidator(_lower_case)


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    action: Annotated[Literal["order", "cancel", "hold"], _AnyCase]
    asset: Integer | None = None
    side: Annotated[Side | None, _AnyCase] = None
    order_type: Annotated[Literal["limit", "market"] | None, _AnyCase] = None
    quantity: Integer | None = None
    limit_price: float | None = None
    confidence: Annotated[float, Field(ge=0, le=1)]
    rationale: str
    forecast: Annotated[float, Field(gt=0, lt=1e18)] | None = None
    note: str | None = None
    post: str | None = None


HOLD = Decision(action="hold", confidence=1.0, rationale="")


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

    @property
    def schema(self) -> dict[str, Any]:
        """The same for every request. It has no bounds, which some providers refuse: `read` checks them."""
        return self.object_of(
            {
                "action": {"type": "string", "enum": ["order", "cancel", "hold"]},
                "asset": nullable({"type": "integer"}),
                "side": nullable({"type": "string", "enum": list(self.sides)}),
                "order_type": nullable({"type": "string", "enum": ["limit", "market"]}),
                "quantity": nullable({"type": "integer"}),
                "limit_price": nullable({"type": "number"}),
                "confidence": {"type": "number"},
                "rationale": {"type": "string"},
                "forecast": {"type": "number"},
                "note": nullable({"type": "string"}),
                "post": nullable({"type": "string"}),
            }
        )

    def object_of(self, fields: dict[str, Any]) -> dict[str, Any]:
        """From the schema of every field of a decision, that of an answer: the fields that are asked for, in order."""
        asked = {"asset": self.assets > 1, "forecast": self.forecast, "note": self.note_chars, "post": self.post_chars}
        names = [*(["rationale"] if self.rationale_first else []), *Decision.model_fields]
        return object_schema({name: fields[name] for name in names if asked.get(name, True)})

    def read(self, text: str) -> Decision:
        """In the market's own prices, with the note and the post cut to their limits."""
        decision = parse(text)
        if self.forecast and decision.forecast is None:
            raise MalformedError("forecast: Field required")
        return self._converted(decision, 1 / self.price_scale)

    def write(self, decision: Decision) -> str:
        """What a model would have answered."""
        return self._converted(decision, self.price_scale).model_dump_json(exclude_defaults=True)

    def _converted(self, decision: Decision, scale: float) -> Decision:
        if scale == 1 and (decision.forecast, decision.note, decision.post) == (None, None, None):
            return decision
        return decision.model_copy(
            update={
                "limit_price": decision.limit_price and decision.limit_price * scale,
                "forecast": decision.forecast * scale if self.forecast and decision.forecast else None,
                "note": (decision.note or "")[: self.note_chars] or None,
                "post": (decision.post or "").strip()[: self.post_chars] or None,
            }
        )


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def nullable(kind: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [kind, {"type": "null"}]}


def parse(text: str) -> Decision:
    try:
        return Decision.model_validate(last_object(text, "action"))
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedError(f"{first['loc'][0]}: {first['msg']}") from None
