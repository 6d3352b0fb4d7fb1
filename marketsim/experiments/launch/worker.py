"""The Ray task: keeps a batch of runs in flight, and hands back each as the bytes of its folder."""

import socket
import time
import traceback
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ray

from marketsim.config.study import GatewaySettings
from marketsim.errors import InputError, UnfinishedError
from marketsim.experiments.launch.finishing import finish
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning.identity import cell_identity, code_fingerprint, package_digest
from marketsim.experiments.planning.jobs import Job
from marketsim.gateway.gateway import Gateway
from marketsim.messages import Answer
from marketsim.simulation.run import Simulation
from marketsim.store.runs import run_files
from marketsim.store.workspace import Workspace

MAX_LIVE_RUNS = 128


@dataclass(frozen=True)
class Result:
    job: int
    files: dict[str, bytes] | None = None
    cause: str | None = None  # Why there are no files.


class GatewayActor(Gateway):
    def __init__(self, workspace: Workspace, settings: GatewaySettings, code: UserCode) -> None:
        code.install()
        super().__init__(workspace, settings)


def run_batch(jobs: list[Job], gateway: Any, code: UserCode, package: str | None) -> Iterator[Result]:
    """`package` is the driver's digest on a cluster, where a node may join after the others were checked."""
    code.install()
    queue = deque(jobs)
    waiting: dict[Any, tuple[Job, Simulation, float]] = {}
    while queue or waiting:
        answers: list[Answer] | None = None
        try:
            if queue and len(waiting) < MAX_LIVE_RUNS:
                job, started = queue.popleft(), time.monotonic()
                if (package and package != package_digest()) or cell_identity(job.config) != job.identity:
                    raise UnfinishedError(f"the code on {socket.gethostname()} is not the code that was launched")
                simulation = Simulation(job.config, job.seed)
            else:
                (reply,), _ = ray.wait(list(waiting))
                job, simulation, started = waiting.pop(reply)
                answers = ray.get(reply)
            if requests := simulation.advance(answers):
                waiting[gateway.answer.remote(requests, job.number)] = job, simulation, started
            else:
                yield Result(job.number, _files(job, simulation, time.monotonic() - started))
        except Exception as error:
            yield Result(job.number, cause=_cause(error))


def _files(job: Job, simulation: Simulation, seconds: float) -> dict[str, bytes]:
    facts = {"study": job.study, "cell": job.cell, "identity": job.identity, "wall_s": round(seconds, 3)}
    run = finish(simulation, with_events=job.with_events, **facts, code_fingerprint=code_fingerprint(job.config))
    return run_files(run)


def _cause(error: Exception) -> str:
    if isinstance(error, ray.exceptions.RayActorError):
        return "the gateway's process died"
    if isinstance(error, UnfinishedError | InputError):
        return str(getattr(error, "cause", error))  # Ray wraps an actor's error in its traceback.
    last = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({last.filename}, line {last.lineno})"
