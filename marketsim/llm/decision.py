"""A trading decision: the schema that a model is given, and the reading of what it sends back."""

import json
import re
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


HOLD = Decision(action="hold", confidence=1.0, rationale="")


class MalformedError(ValueError):
    """The text holds no decision."""


def answer_schema(assets: int) -> dict[str, Any]:
    """Without numeric bounds, which some providers refuse and others ignore: `parse` checks them."""

    def nullable(kind: dict[str, Any]) -> dict[str, Any]:
        return {"anyOf": [kind, {"type": "null"}]}

    properties = {
        "action": {"type": "string", "enum": ["order", "cancel", "hold"]},
        **({"asset": nullable({"type": "integer"})} if assets > 1 else {}),
        "side": nullable({"type": "string", "enum": ["buy", "sell"]}),
        "order_type": nullable({"type": "string", "enum": ["limit", "market"]}),
        "quantity": nullable({"type": "integer"}),
        "limit_price": nullable({"type": "number"}),
        "confidence": {"type": "number"},
        "rationale": {"type": "string"},
    }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parse(text: str) -> Decision:
    """Takes the last JSON object with an `action`, whatever prose or code fences surround it."""
    decoder, found, end = json.JSONDecoder(strict=False), None, 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() < end:
            continue
        try:
            candidate, candidate_end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        if "action" in candidate:
            found, end = candidate, candidate_end
    if found is None:
        raise MalformedError("no JSON object with an action")
    try:
        return Decision.model_validate(json.loads(storable(json.dumps(found, ensure_ascii=False))))
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedError(f"{first['loc'][0]}: {first['msg']}") from None


def storable(text: str) -> str:
    """JSON can escape half of a surrogate pair, which UTF-8 files cannot hold."""
    return text.encode(errors="replace").decode()
