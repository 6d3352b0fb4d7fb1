"""How many calls each job will have to buy."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from marketsim.errors import InputError
from marketsim.experiments.planning.jobs import Job
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.replay import replay
from marketsim.gateway import FirstAnswers, ResponseCache
from marketsim.kind import ExpectedCalls
from marketsim.messages import Answer, Request
from marketsim.store import Workspace


class _Progress(NamedTuple):
    """How far the cache takes a run. Unlike the replay itself, it can be sent between processes."""

    misses: int
    first_missed: int  # This is a tick.
    stored: list[tuple[Request, Answer]]


def count_calls_to_buy(
    jobs: list[Job], expected: Mapping[tuple[str, str], ExpectedCalls], workspace: Workspace
) -> FirstAnswers:
    """Sets each job's `calls_to_buy`. What the cache holds is left out, and a round that cells share counts once.

    `expected` is by study and cell. Returns the verdicts on the stored answers of the jobs that have more to buy.
    """
    counted: set[tuple[str, int, int]] = set()
    first_answers = FirstAnswers()
    calling = sorted((job for job in jobs if job.waits_for_a_server), key=lambda job: job.seed)
    has_cache = ResponseCache.exists(workspace.cache)
    replays = mapped(functools.partial(_replayed, workspace), calling) if has_cache else [None] * len(calling)
    for job, replayed in zip(calling, replays, strict=True):
        calls, to_buy = expected[job.study, job.cell], 0.0
        if replayed and not replayed.misses:
            continue
        called_share = sum(share for _, share in calls.examples)
        first_missed = replayed.first_missed if replayed else 0
        for tick, count in calls.by_tick.items():
            if tick >= first_missed and (calls.history[tick], job.seed, tick) not in counted:
                counted.add((calls.history[tick], job.seed, tick))
                to_buy += replayed.misses if replayed and tick == first_missed else count * called_share
        if replayed and first_missed not in calls.by_tick:  # Real answers have taken the run further than was expected.
            to_buy += replayed.misses
        job.calls_to_buy = round(to_buy)
        if replayed and job.calls_to_buy:
            for request, answer in replayed.stored:
                first_answers.record(request, answer)
    return first_answers


def _replayed(workspace: Workspace, job: Job) -> _Progress | None:
    try:
        found = replay(job.config, job.seed, workspace)
        return (
            _Progress(found.misses, found.unanswered[0].draw.tick, found.stored)
            if found.misses
            else _Progress(0, 0, [])
        )
    except (InputError, OSError):
        raise
    except Exception:  # The run itself will fail in the same way, and is named then.
        return None
