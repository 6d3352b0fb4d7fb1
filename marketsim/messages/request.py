"""A request to a model: a prompt, a schema, a draw, and a way to judge the answer."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self

from marketsim.config.providers import MockProvider, PricedProvider, Provider
from marketsim.errors import InputError
from marketsim.messages.answer import BYTES_PER_TOKEN, Answer, Usage
from marketsim.messages.deferred import Deferred, TextField
from marketsim.messages.reading import MalformedError, split_reasoning
from marketsim.messages.verdict import WHILE_THINKING, Decision, Verdict

if TYPE_CHECKING:
    import pandas as pd


class Draw(NamedTuple):
    """Which decision this is. It is part of the cache key, and never sent to a server."""

    seed: int
    slot: int
    tick: int
    replicate: int


@dataclass(frozen=True)
class Request(ABC, Generic[Decision]):
    """Each kind of experiment has its own subclass. Only `system`, `user` and `schema` reach a model.

    `user` may be given as a `Deferred`. That of an order-book market can be read only until its round is answered.
    """

    provider: Provider
    system: str
    user: str
    draw: Draw
    # The validity stop judges each version of a prompt, or else each system message, apart. Its message gives the name.
    prompt_name: str = field(default="", kw_only=True, compare=False)
    prompt_version: str = field(default="", kw_only=True, compare=False)

    @property
    @abstractmethod
    def schema(self) -> dict[str, Any]:
        """The JSON schema of an answer."""

    @abstractmethod
    def read(self, text: str) -> Verdict[Decision]:
        """Judges the text of a complete answer. It may raise MalformedError if the text holds no decision."""

    @abstractmethod
    def mock_text(self, provider: MockProvider) -> str:
        """What `provider=mock` answers. It must follow from the request alone."""

    def mock_answer(self, provider: MockProvider) -> Answer:
        return self.free_answer(self.mock_text(provider))

    @classmethod
    def open_library(cls, decisions: "pd.DataFrame") -> Callable[[Self], Answer]:
        """The function with which `provider=library` answers such requests from recorded decisions."""
        raise InputError("provider=library cannot answer the requests of this kind of experiment")

    def judge(self, answer: Answer) -> Verdict[Decision]:
        if answer.stop == "refused":
            return Verdict(None, "refused", answer.refusal)
        if answer.stop == "truncated":
            thinking = (answer.thoughts or answer.usage.reasoning) and not split_reasoning(answer.text).answer
            return Verdict(None, "truncated", WHILE_THINKING if thinking else None)
        try:
            return self.read(answer.text)
        except MalformedError as error:
            return Verdict(None, "malformed", str(error))

    def free_answer(self, text: str) -> Answer:
        return Answer(text, "complete", str(self.provider.model), self.words_used(text), attempts=1)

    def words_used(self, text: str) -> Usage:
        """Words stand in for the tokens of a provider that has no tokeniser. A deferred prompt is not counted."""
        user = vars(self)["user"]
        prompt = 0 if isinstance(user, Deferred) else len(self.system.split()) + len(user.split())
        return _usage(prompt, len(text.split()))

    def tokens_used(self, answer: Answer) -> int:
        return self._counted(answer).total

    def usd_used(self, answer: Answer) -> float:
        """At this run's prices, so that it does not depend on who bought the answer, when, or on which tier."""
        if not isinstance(self.provider, PricedProvider):
            return 0.0
        usage, prices = self._counted(answer), self.provider.prices
        kinds = ("input", "cached_input", "cache_write", "output")
        return float(sum(getattr(usage, kind) * (getattr(prices, kind) or 0) for kind in kinds)) / 10**6

    def _counted(self, answer: Answer) -> Usage:
        """A count that the provider did not report is estimated from the length of the text."""
        usage = answer.usage
        if not usage.prompt:
            usage = replace(usage, input=_estimated_tokens(self.system + self.user))
        return (
            usage if usage.output else replace(usage, output=_estimated_tokens(answer.text + (answer.reasoning or "")))
        )


Request.user = TextField("user")  # type: ignore[assignment]


@functools.lru_cache(maxsize=64)
def _usage(prompt: int, output: int) -> Usage:
    return Usage(input=prompt, output=output)


def _estimated_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN
