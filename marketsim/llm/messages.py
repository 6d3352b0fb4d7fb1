"""What a simulation asks of the gateway, and what it gets back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from marketsim.config.providers import Provider
from marketsim.llm.decision import AnswerForm
from marketsim.llm.validation import Limits, Stop, Verdict, judge_text


class Draw(NamedTuple):
    """Which decision this is. It is part of the cache key, and never sent to a model."""

    seed: int
    slot: int
    tick: int
    replicate: int


class Features(NamedTuple):
    """An observation of one asset as numbers, for the providers that read no text. Gaps are to the midpoint."""

    private_gap: float
    public_gap: float
    news_gap: float
    past_return: float
    spread: float
    depth_imbalance: float
    position_share: float


@dataclass(frozen=True)
class Usage:
    """Tokens. The first four are disjoint; reasoning is part of the output."""

    input: int = 0
    cached_input: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cached_input + self.cache_write + self.output


@dataclass(frozen=True)
class Answer:
    text: str
    stop: Stop
    model: str  # As the provider reports it.
    usage: Usage = field(default_factory=Usage)
    request_id: str | None = None
    cost_usd: float = 0.0
    cache_key: str | None = None
    # Bookkeeping, which differs in a replay.
    billed_usd: float = 0.0
    cached_hit: bool = False
    latency_s: float = 0.0
    attempts: int = 0


@dataclass(frozen=True)
class Request:
    """Only `system`, `user` and `schema` reach a model."""

    provider: Provider
    system: str
    user: str
    form: AnswerForm
    draw: Draw
    features: tuple[Features, ...]
    limits: tuple[Limits, ...]
    laboratory: bool = field(default=False, kw_only=True)  # Whether the asset has a lifetime.

    @property
    def schema(self) -> dict[str, Any]:
        return self.form.schema

    def judge(self, answer: Answer) -> Verdict:
        return judge_text(answer.text, answer.stop, self.form, self.limits)


def free_answer(request: Request, text: str) -> Answer:
    """From a provider that has no tokeniser, so words stand in for tokens."""
    usage = Usage(input=len(request.system.split()) + len(request.user.split()), output=len(text.split()))
    return Answer(text, "complete", str(request.provider.model), usage, attempts=1)
