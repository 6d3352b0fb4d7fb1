"""A seeded stand-in for a model. What it does is no evidence about LLMs."""

from typing import TYPE_CHECKING

from marketsim.config.providers import MockProvider
from marketsim.llm.rules import perceived_gap
from marketsim.streams import Stream

if TYPE_CHECKING:
    from marketsim.llm.request import OrderRequest


def mock_text(provider: MockProvider, request: "OrderRequest") -> str:
    """Follows the value rule. It reads the request's numbers and not its text, so no wording can break it."""
    seed, slot, tick, replicate = request.draw
    random = Stream(seed, f"mock {replicate}").at(slot, tick)
    if random.chance(provider.malformed_share):
        return "I would rather wait and see." if random.chance(0.5) else '{"action": "speculate"}'
    tilt = provider.herd_bias * Stream(seed, f"herd {replicate}").at(0, tick).normal()
    decision = request.mock_rule(request.features, request.limits, random, tilt)
    asset = decision.asset or 0
    gap = perceived_gap(request.features[asset]) + tilt
    words = {
        "rationale": f"mock value rule: value looks {gap:+.1%} from the price",
        "forecast": request.limits[asset].mid * max(1 + gap / 2, 0.01),
        "note": f"mock note: I chose to {decision.side or decision.action}",
        "post": decision.side and f"mock post: time to {decision.side}",
    }
    return request.form.write(decision.model_copy(update=words))
