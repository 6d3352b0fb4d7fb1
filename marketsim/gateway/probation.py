"""Stops a model whose answers are mostly invalid from being paid for a study of holds."""

import asyncio
import statistics
from collections import Counter
from collections.abc import Iterable

from marketsim.config.providers import RemoteProvider
from marketsim.llm.validation import Verdict

ANSWERS = 50


def failure(provider: RemoteProvider, verdicts: Iterable[Verdict], min_valid_rate: float) -> str | None:
    """Why no more should be bought after these answers, if there are enough of them to tell."""
    judged = list(verdicts)
    causes = Counter(verdict.cause for verdict in judged if verdict.cause)
    valid = len(judged) - causes.total()
    if len(judged) < ANSWERS or valid >= min_valid_rate * len(judged):
        return None
    cause, count = causes.most_common(1)[0]
    detail = statistics.mode(verdict.detail for verdict in judged if verdict.cause == cause)
    if cause == "truncated":
        detail = f"cut off by the output cap; raise provider.max_output_tokens from {provider.max_output_tokens}"
    return (
        f"only {valid} of {provider.model}'s first {len(judged)} answers were valid, which is under "
        f"gateway.min_valid_rate={min_valid_rate:g}; {count} were {cause}{f' ({detail})' if detail else ''}"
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
