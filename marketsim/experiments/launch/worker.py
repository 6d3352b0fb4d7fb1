"""What runs in Ray's processes: the task that keeps a batch of runs in flight, and the gateway's actor."""

import pickle
import socket
import time
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import ray

from marketsim.config.study import GatewaySettings
from marketsim.errors import InputError, UnfinishedError
from marketsim.experiments.launch.gc_tuning import less_garbage_collection
from marketsim.experiments.launch.log import start_logging
from marketsim.experiments.launch.pairing import Controls
from marketsim.experiments.launch.saving import Result, has_drivers_disk, result_of, written
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning import Job
from marketsim.experiments.planning.identity import cell_identity
from marketsim.gateway import Gateway
from marketsim.kind import RunInProgress, kind_of
from marketsim.messages import Answer, Request
from marketsim.secrecy import redacted, redacted_traceback
from marketsim.store import StudyFolder, Workspace
from marketsim.store.free_runs import FreeProviders

MAX_LIVE_RUNS = 128
REPORT_EVERY_S = 1.0  # A message costs the driver more than a run does, so free runs are reported together.


@dataclass(frozen=True)
class Setting:
    """What all tasks of a launch share."""

    workspace: Workspace
    code: UserCode
    log_file: Path


class GatewayActor(Gateway):
    def __init__(self, setting: Setting, settings: GatewaySettings) -> None:
        start_logging(setting.log_file)
        setting.code.install()
        super().__init__(setting.workspace, settings)


def run_batch(pickled_jobs: bytes, gateway: Any, setting: Setting) -> Iterator[list[Result]]:
    """The jobs come pickled, because their settings may be of a class that only the user's code defines."""
    setting.code.install()
    writes, results, reported = has_drivers_disk(setting.log_file), [], time.monotonic()
    with less_garbage_collection():
        for job, result in _Batch(pickle.loads(pickled_jobs), gateway, setting.workspace).results():
            folder = StudyFolder(setting.workspace, job.study).run(job.cell, job.seed)
            results.append(written(result, job, folder) if writes else result)
            if job.waits_for_a_server or time.monotonic() - reported >= REPORT_EVERY_S:
                yield results
                results, reported = [], time.monotonic()
    yield results


class _Live(NamedTuple):
    job: Job
    run: RunInProgress
    started: float


class _Batch:
    """The mock and the libraries answer here. Every other request goes to the gateway, and its run waits."""

    def __init__(self, jobs: list[Job], gateway: Any, workspace: Workspace) -> None:
        self._gateway = gateway
        self._free = FreeProviders(workspace)
        self._controls = Controls(jobs, workspace)
        self._queue = deque(self._controls.in_order(jobs))
        self._checked: set[str] = set()
        self._waiting: dict[Any, tuple[_Live, list[Answer | None]]] = {}  # With the free answers of its round.

    def results(self) -> Iterator[tuple[Job, Result]]:
        while self._queue or self._waiting:
            try:
                if self._queue and len(self._waiting) < MAX_LIVE_RUNS:
                    live = self._start(job := self._queue.popleft())
                    requests = live.run.advance()
                else:
                    (reply,), _ = ray.wait(list(self._waiting))
                    live, free = self._waiting.pop(reply)
                    job = live.job
                    called = iter(ray.get(reply))
                    requests = live.run.advance([answer or next(called) for answer in free])
                if self._go_on(live, requests):
                    pairing = self._controls.pairing(job, live.run.finished.frames)
                    yield job, result_of(job, live.run, time.monotonic() - live.started, pairing)
            except Exception as error:
                yield job, _failure(job, error)

    def _start(self, job: Job) -> _Live:
        started = time.monotonic()
        # A node may have joined after the others were checked.
        if job.identity not in self._checked and cell_identity(job.config) != job.identity:
            raise UnfinishedError(f"the code on {socket.gethostname()} is not the code that was launched")
        self._checked.add(job.identity)
        return _Live(job, kind_of(job.config).start(job.config, job.seed), started)

    def _go_on(self, live: _Live, requests: Sequence[Request]) -> bool:
        """Takes a run on until it must wait for the gateway. Returns whether it has ended instead."""
        while requests:
            free = [self._free.answer(request) for request in requests]
            if to_call := [request for request, answer in zip(requests, free, strict=True) if answer is None]:
                self._waiting[self._gateway.answer.remote(to_call, live.job.number)] = live, free
                return False
            requests = live.run.advance([answer for answer in free if answer])
        return True


def _failure(job: Job, error: Exception) -> Result:
    if isinstance(error, ray.exceptions.RayActorError):
        cause = "the gateway's process died"
    elif isinstance(error, UnfinishedError | InputError):
        cause = str(getattr(error, "cause", error))  # Ray wraps an actor's error in its traceback.
    else:
        last = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__}: {error} ({last.filename}, line {last.lineno})"
    is_foreseen = isinstance(error, UnfinishedError)  # The gateway has logged whatever lies behind it.
    return Result(job.number, cause=redacted(cause), traceback=None if is_foreseen else redacted_traceback(error))
