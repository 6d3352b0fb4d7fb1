"""The columns that the `decisions` frame has in every kind of experiment that asks a model.

The manifest's costs, the export's list of answers and the warnings about invalid answers are all read from them.
"""

from typing import Any

from marketsim.config.providers import LibraryProvider, MockProvider, Provider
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


def answer_columns(provider: Provider, answer: Answer, verdict: Verdict) -> dict[str, Any]:
    # A library of mock decisions answers as the mock, and stays marked so whatever it is called.
    mock = isinstance(provider, LibraryProvider) and answer.model == MockProvider.model
    return {
        "provider": provider.name,
        "model": answer.model if mock else provider.model,
        "returned_model": storable(answer.model),
        "valid": verdict.cause is None,
        "reason": verdict.cause,
        "detail": verdict.detail and storable(verdict.detail),
        "reasoning": storable(answer.thoughts or "") or None,
        **{f"{kind}_tokens": count for kind, count in vars(answer.usage).items()},
        "cost_usd": answer.cost_usd,
        "billed_usd": answer.billed_usd,
        "cached_hit": answer.cached_hit,
        "latency_s": answer.latency_s,
        "attempts": answer.attempts,
        "cache_key": answer.cache_key,
        "request_id": answer.request_id,
    }
