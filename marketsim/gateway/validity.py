"""Stops a model whose answers are mostly invalid from being paid for a study of holds."""

import asyncio
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from marketsim.config.providers import RemoteProvider, ServerProvider
from marketsim.llm.validation import WHILE_THINKING, Verdict

ANSWERS = 50


def failure(provider: RemoteProvider, verdicts: Iterable[Verdict], min_valid_rate: float) -> str | None:
    """Why no more should be bought after these answers, if there are enough of them to tell."""
    judged = list(verdicts)
    valid = sum(not verdict.cause for verdict in judged)
    if len(judged) < ANSWERS or valid >= min_valid_rate * len(judged):
        return None
    return (
        f"only {valid} of {provider.model}'s first {len(judged)} answers were valid, which is under "
        f"gateway.min_valid_rate={min_valid_rate:g}; {diagnosis(provider, judged)}"
    )


def diagnosis(provider: RemoteProvider, verdicts: Sequence[Verdict]) -> str:
    """The commonest cause of the invalid answers, the setting that cures it, and how to have them asked again."""
    cause, count = Counter(verdict.cause for verdict in verdicts if verdict.cause).most_common(1)[0]
    commonest = statistics.mode(verdict.detail for verdict in verdicts if verdict.cause == cause) or ""
    detail = " ".join(re.sub(r"[^\w.,:;'/-]", " ", commonest).split())[:200]  # A model or a server may have written it.
    if cause == "truncated":
        thinking = " while thinking" if commonest == WHILE_THINKING else ""
        detail = f"cut off by the output cap{thinking}; raise provider.max_output_tokens from "
        detail += str(provider.max_output_tokens)
        if thinking and isinstance(provider, ServerProvider):
            detail += ", or lower provider.effort"
    if cause == "infeasible" and provider.name in ("embedded", "local") and not provider.constrained:
        detail += "; provider.constrained=true rules such orders out"
    return (
        f"{count} were {cause}{f' ({detail})' if detail else ''}. These answers are stored: a changed setting asks "
        "again, and so does a higher llm.replicate, such as llm.replicate=1, if only the server has been repaired"
    )


class Probation:
    """Lets no more than ANSWERS be bought until it is clear that enough of them are valid."""

    def __init__(self, provider: RemoteProvider, min_valid_rate: float) -> None:
        self._provider = provider
        self._min_valid_rate = min_valid_rate
        self._verdicts: list[Verdict] = []
        self._passed = min_valid_rate == 0
        self._places = asyncio.Semaphore(ANSWERS)

    async def admit(self) -> None:
        if not self._passed:
            await self._places.acquire()
            if self._passed:
                self._places.release()  # Wakes the next in line.

    def report(self, verdict: Verdict | None) -> str | None:
        """Takes the verdict on an admitted call, or None if it got no answer. Returns any reason to stop."""
        if self._passed:
            return None
        if verdict:
            self._verdicts.append(verdict)
            self._passed = sum(not seen.cause for seen in self._verdicts) >= self._min_valid_rate * ANSWERS
        if self._passed or not verdict:
            self._places.release()
        return failure(self._provider, self._verdicts, self._min_valid_rate)
