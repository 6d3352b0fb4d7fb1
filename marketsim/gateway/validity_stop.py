"""The validity stop: a model whose answers are mostly invalid is not paid for a whole study of them.

There is one rule, in `FirstAnswers`. Planning applies it to the stored answers of unfinished runs, and the gateway goes
on from those with the answers that it buys, in a launch and in `simulate` alike.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from marketsim.config.providers import RemoteProvider, ServerProvider
from marketsim.errors import UnfinishedError
from marketsim.gateway.ledger import settings_key
from marketsim.messages import WHILE_THINKING, Answer, Request, Verdict

ANSWERS_JUDGED = 50
_POOLED_ANSWERS = 2 * ANSWERS_JUDGED


class _Group(NamedTuple):
    """Validity is counted for each such group, so that other prompts cannot hide one that gets no valid answers."""

    model_settings: str
    prompt_version: str
    replicate: int


def _group(request: Request) -> _Group:
    assert isinstance(request.provider, RemoteProvider)
    return _Group(settings_key(request.provider), request.prompt_version or request.system, request.draw.replicate)


class FirstAnswers:
    """The verdicts so far on each model's answers to each prompt.

    A model passes once enough of ANSWERS_JUDGED answers are valid, and fails if it has given that many and has not.
    Many prompts that each get fewer answers than that fail together, once _POOLED_ANSWERS are mostly invalid.
    """

    def __init__(self) -> None:
        self._verdicts: dict[_Group, dict[str | None, Verdict[None]]] = {}  # The inner key is the cache's.
        self._examples: dict[_Group, tuple[RemoteProvider, str]] = {}

    def record(self, request: Request, answer: Answer) -> None:
        assert isinstance(request.provider, RemoteProvider)
        group = _group(request)
        try:
            verdict = request.judge(answer)
        except Exception as error:  # The run fails in the same way, and more such answers would be as useless.
            verdict = Verdict(None, "malformed", f"{type(error).__name__}: {error}")
        self._examples[group] = request.provider, request.prompt_name
        self._verdicts.setdefault(group, {})[answer.cache_key] = Verdict(None, verdict.cause, verdict.detail)

    def count(self, group: _Group) -> int:
        return len(self._verdicts.get(group, ()))

    def has_passed(self, group: _Group, min_valid_rate: float) -> bool:
        return self._valid(group) >= min_valid_rate * max(self.count(group), ANSWERS_JUDGED)

    def failure(self, group: _Group, min_valid_rate: float) -> str | None:
        """Why no more of these answers may be bought, if that is so."""
        if self._valid(group) >= min_valid_rate * self.count(group):
            return None
        judged, needed = [group], ANSWERS_JUDGED
        if self.count(group) < ANSWERS_JUDGED:
            of_model = (one for one in self._verdicts if one.model_settings == group.model_settings)
            undecided = (one for one in of_model if not self.has_passed(one, min_valid_rate))
            judged, needed = [one for one in undecided if self.count(one) < ANSWERS_JUDGED], _POOLED_ANSWERS
        verdicts = [verdict for one in judged for verdict in self._verdicts[one].values()]
        valid = sum(map(self._valid, judged))
        if len(verdicts) < needed or valid >= min_valid_rate * len(verdicts):
            return None
        provider, prompt = self._examples[group]
        with_prompt = f" with the prompt {prompt}" if prompt and len(judged) == 1 else ""
        return (
            f"only {valid} of {provider.model}'s first {len(verdicts)} answers were valid{with_prompt}, which is under "
            f"gateway.min_valid_rate={min_valid_rate:g}; {diagnosis(provider, verdicts)}"
        )

    def any_failure(self, min_valid_rate: float) -> str | None:
        return next(filter(None, (self.failure(group, min_valid_rate) for group in self._verdicts)), None)

    def forget_passed(self, min_valid_rate: float) -> None:
        """A model that did well earlier is judged afresh, since its server may have broken in the meantime."""
        for group in [one for one in self._verdicts if self.has_passed(one, min_valid_rate)]:
            del self._verdicts[group]

    def _valid(self, group: _Group) -> int:
        return sum(not verdict.cause for verdict in self._verdicts.get(group, {}).values())


class ValidityGate:
    """Holds back purchases beyond a model's first ANSWERS_JUDGED until it has passed.

    Every call of `admit` that returns must be followed by one of `report`.
    """

    def __init__(self, first_answers: FirstAnswers, min_valid_rate: float) -> None:
        first_answers.forget_passed(min_valid_rate)
        self._answers = first_answers
        self._min_valid_rate = min_valid_rate
        self._places: dict[_Group, asyncio.Semaphore] = {}

    async def admit(self, request: Request) -> None:
        group = _group(request)
        if cause := self._answers.failure(group, self._min_valid_rate):
            raise UnfinishedError(cause)
        if self._has_passed(group):
            return
        places = self._places.setdefault(group, asyncio.Semaphore(ANSWERS_JUDGED - self._answers.count(group)))
        await places.acquire()
        if self._has_passed(group):
            places.release()  # This wakes the next call that is waiting.

    def report(self, request: Request, answer: Answer | None) -> str | None:
        """Takes an admitted call's answer, or None if it got none. Returns any reason to stop buying."""
        group = _group(request)
        if self._has_passed(group):
            return None
        before = self._answers.count(group)
        if answer:
            self._answers.record(request, answer)
        if self._answers.count(group) == before or self._has_passed(group):
            self._places[group].release()
        return self._answers.failure(group, self._min_valid_rate)

    def _has_passed(self, group: _Group) -> bool:
        return self._answers.has_passed(group, self._min_valid_rate)


def diagnosis(provider: RemoteProvider, verdicts: Sequence[Verdict]) -> str:
    """The commonest cause of the invalid answers, the setting that cures it, and how to have them asked again."""
    cause, count = Counter(verdict.cause for verdict in verdicts if verdict.cause).most_common(1)[0]
    commonest, alike = Counter(verdict.detail or "" for verdict in verdicts if verdict.cause == cause).most_common(1)[0]
    detail = " ".join(re.sub(r"[^\w.,:;'/-]", " ", commonest).split())[:200]  # A model or a server may have written it.
    if detail and alike < count:
        detail = f"{alike} of them: {detail}"
    if cause == "truncated":
        thinking = " while thinking" if commonest == WHILE_THINKING else ""
        detail = f"cut off by the output cap{thinking}; raise provider.max_output_tokens from "
        detail += str(provider.max_output_tokens)
        if thinking and isinstance(provider, ServerProvider):
            detail += ", or lower provider.effort"
    if cause == "infeasible" and provider.name in ("embedded", "local") and not provider.constrained:
        detail += "; provider.constrained=true rules such orders out"
    return (
        f"{count} were {cause}{f' ({detail})' if detail else ''}. These answers are stored: a changed provider or "
        "prompt asks again, and so does a higher llm.replicate, such as llm.replicate=1, if the cause lay elsewhere"
    )
