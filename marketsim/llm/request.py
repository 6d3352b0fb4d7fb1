"""What a simulation asks of the gateway, and what it gets back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from marketsim.config.providers import CalledProvider, Provider
from marketsim.llm.decision import AnswerForm
from marketsim.llm.feasible import feasible_schema
from marketsim.llm.validation import WHILE_THINKING, Limits, Stop, Verdict, judge_text
from marketsim.messages.reading import split_reasoning

BYTES_PER_TOKEN = 4  # Of English text, roughly.


class Draw(NamedTuple):
    """Which decision this is. It is part of the cache key, and never sent to a server."""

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

    def views_of_value(self, mid: float) -> tuple[float, ...]:
        return tuple(mid * (1 + gap) for gap in (self.private_gap, self.public_gap, self.news_gap))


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
    # Bookkeeping, which differs in a replay.
    billed_usd: float = 0.0
    cached_hit: bool = False
    latency_s: float = 0.0
    attempts: int = 0

    @property
    def thoughts(self) -> str | None:
        """The reasoning, whether it came apart from the text or between tags in it."""
        return self.reasoning or split_reasoning(self.text).reasoning or None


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
        if not (isinstance(self.provider, CalledProvider) and self.provider.constrained):
            return self.form.schema
        views = [seen.views_of_value(allowed.mid) for seen, allowed in zip(self.features, self.limits, strict=True)]
        return feasible_schema(self.form, self.limits, views)

    def judge(self, answer: Answer) -> Verdict:
        if answer.stop == "refused":
            return Verdict(None, "refused", answer.refusal)
        if answer.stop == "truncated" and (answer.thoughts or answer.usage.reasoning):
            return Verdict(None, "truncated", None if split_reasoning(answer.text).answer else WHILE_THINKING)
        return judge_text(answer.text, answer.stop, self.form, self.limits)

    def tokens_used(self, answer: Answer) -> int:
        """A count that the provider did not report is estimated from the length of the text."""
        sent, received = self.system + self.user, answer.text + (answer.reasoning or "")
        counts = ((answer.usage.prompt, sent), (answer.usage.output, received))
        return sum(count or len(text.encode(errors="replace")) // BYTES_PER_TOKEN for count, text in counts)


def free_answer(request: Request, text: str) -> Answer:
    """From a provider that has no tokeniser, so words stand in for tokens."""
    usage = Usage(input=len(request.system.split()) + len(request.user.split()), output=len(text.split()))
    return Answer(text, "complete", str(request.provider.model), usage, attempts=1)
