"""A model's answer, and the tokens that it took."""

from dataclasses import dataclass, field
from typing import Literal

from marketsim.messages.reading import split_reasoning

BYTES_PER_TOKEN = 4  # This is roughly right for English text.
Stop = Literal["complete", "refused", "truncated"]


@dataclass(frozen=True)
class Usage:
    """Tokens. The first four are disjoint; reasoning is part of the output. A count that was not reported is 0."""

    input: int = 0
    cached_input: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cached_input + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output


@dataclass(frozen=True)
class Answer:
    text: str
    stop: Stop
    model: str  # As the provider reports it.
    usage: Usage = field(default_factory=Usage)
    request_id: str | None = None
    cost_usd: float = 0.0
    cache_key: str | None = None
    reasoning: str | None = None  # The thinking, or its summary, if the provider returns it apart from the text.
    refusal: str | None = None  # The provider's code or explanation for a refusal.
    # The remaining fields say how the answer was obtained, and so differ in a replay.
    billed_usd: float = 0.0
    cached_hit: bool = False
    latency_s: float = 0.0
    attempts: int = 0

    @property
    def thoughts(self) -> str | None:
        """The reasoning, whether it came apart from the text or between tags in it."""
        return self.reasoning or split_reasoning(self.text).reasoning or None
