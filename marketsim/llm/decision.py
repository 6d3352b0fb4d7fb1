"""A trading decision: the schema that a model is given, and the reading of what it sends back."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError


def _whole(number: Any) -> Any:
    """JSON has one kind of number, so 10.0 is an integer."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Integer = Annotated[int, Field(gt=-(2**63), lt=2**63), BeforeValidator(_whole)]


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    action: Literal["order", "cancel", "hold"]
    asset: Integer | None = None
    side: Literal["buy", "sell"] | None = None
    order_type: Literal["limit", "market"] | None = None
    quantity: Integer | None = None
    limit_price: float | None = None
    confidence: Annotated[float, Field(ge=0, le=1)]
    rationale: str
    forecast: Annotated[float, Field(gt=0, lt=1e18)] | None = None
    note: str | None = None
    post: str | None = None


HOLD = Decision(action="hold", confidence=1.0, rationale="")


class MalformedError(ValueError):
    """The text holds no decision."""


@dataclass(frozen=True)
class AnswerForm:
    """The fields that a model is asked for, and the units that it writes prices in."""

    assets: int = 1
    forecast: bool = False
    note_chars: int = 0
    post_chars: int = 0
    price_scale: float = 1.0

    @property
    def schema(self) -> dict[str, Any]:
        """Without numeric bounds, which some providers refuse and others ignore: `read` checks them."""
        return object_schema(
            {
                "action": {"type": "string", "enum": ["order", "cancel", "hold"]},
                **({"asset": _nullable({"type": "integer"})} if self.assets > 1 else {}),
                "side": _nullable({"type": "string", "enum": ["buy", "sell"]}),
                "order_type": _nullable({"type": "string", "enum": ["limit", "market"]}),
                "quantity": _nullable({"type": "integer"}),
                "limit_price": _nullable({"type": "number"}),
                "confidence": {"type": "number"},
                "rationale": {"type": "string"},
                **({"forecast": {"type": "number"}} if self.forecast else {}),
                **({"note": _nullable({"type": "string"})} if self.note_chars else {}),
                **({"post": _nullable({"type": "string"})} if self.post_chars else {}),
            }
        )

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


def _nullable(kind: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [kind, {"type": "null"}]}


def last_object(text: str, key: str) -> dict[str, Any]:
    """The last JSON object that has `key`, whatever prose or code fences surround it."""
    decoder, found, end = json.JSONDecoder(strict=False), None, 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            candidate, candidate_end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        if key in candidate:
            found, end = candidate, candidate_end
    if found is None:
        raise MalformedError(f"no JSON object with an {key}")
    return dict(json.loads(storable(json.dumps(found, ensure_ascii=False))))


def parse(text: str) -> Decision:
    try:
        return Decision.model_validate(last_object(text, "action"))
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedError(f"{first['loc'][0]}: {first['msg']}") from None


def storable(text: str) -> str:
    """JSON can escape half of a surrogate pair, which UTF-8 files cannot hold."""
    return text.encode(errors="replace").decode()
