"""Takes a run as far as it goes on the answers that cost nothing: the mock's, a library's, and those in the cache."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from marketsim.config.run_settings import RunSettings
from marketsim.gateway import FirstAnswers, ResponseCache
from marketsim.gateway.call import Call
from marketsim.gateway.validity_stop import ANSWERS_JUDGED
from marketsim.kind import RunInProgress, kind_of
from marketsim.messages import Answer, Request
from marketsim.store import Workspace
from marketsim.store.free_runs import FreeProviders, is_free


@dataclass
class Replay:
    run: RunInProgress
    unanswered: Sequence[Request]  # This is the first round that lacks an answer. It is empty if the run has ended.
    misses: int = 0  # The answers that this round lacks.
    stored: list[tuple[Request, Answer]] = field(default_factory=list)  # The first few that the cache answered.

    def record_stored(self, first_answers: FirstAnswers) -> None:
        for request, answer in self.stored:
            first_answers.record(request, answer)


def replay(
    settings: RunSettings, seed: int, workspace: Workspace, record: Callable[[Request, Answer], None] | None = None
) -> Replay:
    """It creates no file. `record` is told each request that is answered."""
    run = kind_of(settings).start(settings, seed)
    found, free = Replay(run, run.advance()), FreeProviders(workspace)
    with ExitStack() as held:
        exists = not is_free(settings) and ResponseCache.exists(workspace.cache)
        cache = held.enter_context(closing(ResponseCache(workspace.cache))) if exists else None
        while found.unanswered:
            answers = []
            for request in found.unanswered:
                if answer := free.answer(request) or (cache.get(Call(request).key) if cache is not None else None):
                    answers.append(answer)
                    if record:
                        record(request, answer)
                    if answer.cached_hit and len(found.stored) < ANSWERS_JUDGED:
                        found.stored.append((request, answer))
            found.misses = len(found.unanswered) - len(answers)
            if found.misses:
                break
            found.unanswered = run.advance(answers)
    return found
