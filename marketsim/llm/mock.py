"""A seeded stand-in for a model. What it does is no evidence about LLMs."""

from typing import TYPE_CHECKING

from marketsim.config.providers import MockProvider
from marketsim.llm.decision import Decision, FieldValue
from marketsim.llm.own_fields import OwnField
from marketsim.llm.rules import perceived_gap
from marketsim.streams import Stream

if TYPE_CHECKING:
    from marketsim.llm.request import OrderRequest


def mock_decision(provider: MockProvider, request: "OrderRequest") -> Decision | str:
    """Follows the value rule, or gives a malformed text. It reads the request's numbers, so no wording can break it."""
    seed, slot, tick, replicate = request.draw
    random = Stream(seed, f"mock {replicate}").at(slot, tick)
    if random.chance(provider.malformed_share):
        return "I would rather wait and see." if random.chance(0.5) else '{"action": "speculate"}'
    tilt = provider.herd_bias * Stream(seed, f"herd {replicate}").at(0, tick).normal()
    decision = request.mock_rule(request.features, request.limits, random, tilt)  # A new one, to be filled in.
    asset = decision.asset or 0
    gap = perceived_gap(request.features[asset]) + tilt
    forecast = request.limits[asset].mid * max(1 + gap / 2, 0.01)
    side = decision.orders[0].side if decision.orders else None
    decision.rationale = f"mock value rule: value looks {gap:+.1%} from the price"
    decision.forecast = forecast
    decision.note = f"mock note: I chose to {side or decision.action}"
    decision.post = f"mock post: time to {side}" if side else None
    decision.fields = {own.name: forecast if own.horizon else _made_up(own, random) for own in request.form.fields}
    return decision


def _made_up(own: OwnField, random: Stream) -> FieldValue:
    if own.type == "string":
        return own.choices[random.below(len(own.choices))] if own.choices else f"mock {own.name}"
    if own.type == "boolean":
        return random.chance(0.5)
    low = own.minimum if own.minimum is not None else 0 if own.maximum is None else own.maximum - 1
    number = low + ((low + 1 if own.maximum is None else own.maximum) - low) * random.uniform()
    return round(number) if own.type == "integer" else number
