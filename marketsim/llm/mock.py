"""A seeded stand-in for a model. What it does is no evidence about LLMs."""

from marketsim.config.llm import MockProvider
from marketsim.llm.messages import Answer, Request, Usage
from marketsim.llm.rules import value_rule
from marketsim.streams import Stream


def mock_answer(provider: MockProvider, request: Request) -> Answer:
    """Follows the value rule. It reads the request's numbers and not its text, so no wording can break it."""
    seed, slot, tick, replicate = request.draw
    random = Stream(seed, f"mock {replicate}").at(slot, tick)
    if random.chance(provider.malformed_share):
        text = "I would rather wait and see." if random.chance(0.5) else '{"action": "speculate"}'
    else:
        tilt = provider.herd_bias * Stream(seed, f"herd {replicate}").at(0, tick).normal()
        decision = value_rule(request.features, request.limits, random, tilt)
        text = decision.model_copy(update={"rationale": "mock value rule"}).model_dump_json()
    words = len(request.system.split()) + len(request.user.split())
    return Answer(text, "complete", provider.model, Usage(input=words, output=len(text.split())), attempts=1)
