"""The columns that the `decisions` frame has in every kind of experiment that asks a model.

The manifest's costs, the export's list of answers and the warnings about invalid answers are all read from them.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from marketsim.config.providers import MockProvider, Provider
from marketsim.messages.answer import Answer
from marketsim.messages.reading import storable
from marketsim.messages.verdict import Verdict

ANSWER_COLUMNS = (
    "provider", "model", "returned_model", "valid", "reason", "detail", "cost_usd", "billed_usd", "cached_hit",
    "cache_key",
)  # fmt: skip
"""Those without which a run is not saved."""

BOOKKEEPING_COLUMNS = ("billed_usd", "cached_hit", "latency_s", "attempts")
"""Those that say how an answer was obtained, and so differ in a replay."""

BOOKKEEPING_OUTCOMES = ("llm_cached_hits", "llm_billed_usd")
"""Outcomes that are made from the bookkeeping columns. They are never tested or compared."""

TOKEN_COLUMNS = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
USAGE_OUTCOMES = (
    "llm_calls", "llm_cached_hits", *(f"llm_{column}" for column in TOKEN_COLUMNS), "llm_cost_usd", "llm_billed_usd",
)  # fmt: skip
"""Outcomes that sum the answers' columns, and are 0 in a run without a model."""

_AS_IN_THE_ANSWER = ("cost_usd", *BOOKKEEPING_COLUMNS, "cache_key", "request_id")


def answer_columns(provider: Provider, answer: Answer, verdict: Verdict) -> dict[str, Any]:
    return {name: cells[0] for name, cells in answer_table([provider], [answer], [verdict]).items()}


def answer_table(
    providers: Sequence[Provider], answers: Sequence[Answer], verdicts: Sequence[Verdict]
) -> dict[str, list[Any]]:
    """The same for many answers at once, by column."""
    usages, mock = [answer.usage for answer in answers], MockProvider.model
    returned = {name: storable(name) for name in {answer.model for answer in answers}}
    return {
        "provider": [provider.name for provider in providers],
        # A library of mock decisions answers as the mock, and stays marked so whatever it is called.
        "model": [
            mock if provider.name == "library" and answer.model == mock else provider.model
            for provider, answer in zip(providers, answers, strict=True)
        ],
        "returned_model": [returned[answer.model] for answer in answers],
        **verdict_table(verdicts),
        "reasoning": [storable(thoughts) if (thoughts := answer.thoughts) else None for answer in answers],
        **{column: list(map(attrgetter(column.removesuffix("_tokens")), usages)) for column in TOKEN_COLUMNS},
        **{name: list(map(attrgetter(name), answers)) for name in _AS_IN_THE_ANSWER},
    }


def verdict_table(verdicts: Sequence[Verdict]) -> dict[str, list[Any]]:
    return {
        "valid": [verdict.cause is None for verdict in verdicts],
        "reason": [verdict.cause for verdict in verdicts],
        "detail": [verdict.detail and storable(verdict.detail) for verdict in verdicts],
    }
