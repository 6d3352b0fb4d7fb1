"""The request with which an LLM trader asks for its next decision."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from marketsim.config.providers import CalledProvider, MockProvider
from marketsim.llm.answer_form import AnswerForm, answer_text
from marketsim.llm.constrained_schema import feasible_schema
from marketsim.llm.decision import Decision
from marketsim.llm.features import Features
from marketsim.llm.mock import mock_decision
from marketsim.llm.order_feasibility import Limits, judge
from marketsim.llm.rules import ValueRule, value_rule
from marketsim.messages import Answer, Request, Verdict
from marketsim.messages.reading import MalformedError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class WrittenAnswer(Answer):
    """One that the mock or a library wrote. It keeps its JSON object, which so need not be looked for in the text."""

    content: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def thoughts(self) -> None:
        return None


@dataclass(frozen=True)
class OrderRequest(Request[Decision]):
    form: AnswerForm
    features: tuple[Features, ...]
    limits: tuple[Limits, ...]
    mock_rule: ValueRule = value_rule

    @property
    def schema(self) -> dict[str, Any]:
        if not (isinstance(self.provider, CalledProvider) and self.provider.constrained):
            return self.form.schema
        views = [seen.views_of_value(allowed.mid) for seen, allowed in zip(self.features, self.limits, strict=True)]
        return feasible_schema(self.form, self.limits, views)

    def read(self, text: str) -> Verdict[Decision]:
        return judge(self.form.read(text), self.limits)

    def judge(self, answer: Answer) -> Verdict[Decision]:
        if not isinstance(answer, WrittenAnswer):
            return super().judge(answer)
        try:
            return judge(self.form.decision_in(answer.content), self.limits)
        except MalformedError as error:
            return Verdict(None, "malformed", str(error))

    def mock_text(self, provider: MockProvider) -> str:
        return self.mock_answer(provider).text

    def mock_answer(self, provider: MockProvider) -> Answer:
        said = mock_decision(provider, self)
        return self.free_answer(said) if isinstance(said, str) else self.written_answer(said, str(self.provider.model))

    def written_answer(self, decision: Decision, model: str) -> Answer:
        text = answer_text(content := self.form.answer_of(decision))
        return WrittenAnswer(text, "complete", model, self.words_used(text), attempts=1, content=content)

    @classmethod
    def open_library(cls, decisions: "pd.DataFrame") -> Callable[["OrderRequest"], Answer]:
        from marketsim.llm.library import Library

        return Library(decisions).answer
