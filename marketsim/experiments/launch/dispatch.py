"""Feeds jobs to Ray in batches, with a bound on what is in flight, and tries those of a dead worker again."""

import logging
import math
import pickle
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from marketsim.experiments.launch.saving import Result
from marketsim.experiments.launch.worker import GatewayActor, Setting, run_batch
from marketsim.experiments.planning.admission import Admission
from marketsim.experiments.planning.jobs import Job
from marketsim.experiments.planning.workload import Workload
from marketsim.gateway import Access, Status
from marketsim.store.free_runs import is_free

log = logging.getLogger(__name__)

LARGEST_BATCH = 128
POLL_S = 0.2
_ENDS_WITHIN_S = 10
NOT_ADMITTED = "its seed does not fit under the ceiling (gateway.ceiling_usd)"


class Dispatcher:
    """Runs that only compute and runs that wait for a server have a lane each, so that neither holds up the other."""

    def __init__(self, work: Workload, access: Access | None, workers: int, setting: Setting) -> None:
        self.status = Status()
        self._workers = workers
        self._setting = ray.put(setting)  # It may hold large data files, which a node then fetches once.
        self._settings = work.studies[0].config.gateway
        self._admission = Admission(work, [job for job in work.jobs if job.waits_for_a_server])
        self._compute_only = deque(job for job in work.jobs if not job.waits_for_a_server)
        self._alone: deque[Job] = deque()  # These only compute too, and were lost in a crash.
        self._tasks: dict[Any, dict[int, Job]] = {}
        self._calling: set[Any] = set()  # The tasks whose runs wait for a server.
        self._retried: set[int] = set()
        self._retries: deque[list[Job]] = deque()

        # Ray's own retries are off: a task or a call that it repeated could be paid for twice.
        self._task: Any = ray.remote(max_retries=0)(run_batch)
        self._gateway: Any = None
        if not all(map(is_free, {job.identity: job.config for job in work.jobs}.values())):
            actor: Any = ray.remote(num_cpus=0, max_restarts=0, max_task_retries=0)(GatewayActor)
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
            self._gateway = actor.options(max_concurrency=10**6, scheduling_strategy=here).remote(
                self._setting, self._settings
            )
        if access:  # Not given to the constructor, whose arguments are stored on the cluster's head.
            self._call(self._gateway.open_for_purchases, access, work.first_answers)

    def results(self) -> Iterator[list[Result]]:
        """One result for every job, as they come. A list is empty when there is only progress to show."""
        polled = 0.0
        while self._submit():
            ray.wait(tasks := list(self._tasks), timeout=POLL_S)
            ready, _ = ray.wait(tasks, num_returns=len(tasks), timeout=0)
            yield [result for task in ready for result in self._collect(task)]
            if self._gateway and time.monotonic() - polled >= POLL_S:
                self.status, polled = self._call(self._gateway.status) or self.status, time.monotonic()
        for seed in self._admission.waiting:
            yield [Result(job.number, cause=self.status.stopped or NOT_ADMITTED) for job in seed]

    def close(self) -> None:
        if self._gateway:
            self.status = self._call(self._gateway.close) or self.status
        for task in self._tasks:  # On a cluster they would go on writing runs that the study's tables leave out.
            ray.cancel(task)
        ray.wait([task.completed() for task in self._tasks], num_returns=len(self._tasks), timeout=_ENDS_WITHIN_S)

    def _call(self, method: Any, *arguments: object) -> Any:
        try:
            return ray.get(method.remote(*arguments))
        except ray.exceptions.RayActorError:
            log.exception("The gateway's process died.")
            self.status.stopped = "the gateway's process died"
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None

    def _submit(self) -> bool:
        """Fills both lanes, and returns whether anything is in flight."""
        self._calling &= self._tasks.keys()
        for lanes in range(self._workers - len(self._calling), 0, -1):
            if batch := self._retries.popleft() if self._retries else self._next_seeds(lanes):
                self._calling.add(self._start(batch))
        while (self._alone or self._compute_only) and len(self._tasks) - len(self._calling) < 2 * self._workers:
            self._start([self._alone.popleft()] if self._alone else self._next_computations())
        return bool(self._tasks)

    def _next_computations(self) -> list[Job]:
        """Batches shrink towards the end, so that the workers finish together.

        One ends with a whole seed if it can, so that its worker has the control of each run.
        """
        queue = self._compute_only
        batch = [queue.popleft() for _ in range(min(LARGEST_BATCH, math.ceil(len(queue) / (3 * self._workers))))]
        while queue and batch[0].seed != batch[-1].seed == queue[0].seed:
            queue.appendleft(batch.pop())
        return batch

    def _next_seeds(self, idle_lanes: int) -> list[Job]:
        """Whole seeds, enough of them that the lanes together ask for twice the gateway's concurrency."""
        if self.status.stopped or not self._admission.waiting:
            return []
        self.status = self._call(self._gateway.status) or self.status
        batch: list[Job] = []
        for _ in range(math.ceil(len(self._admission.waiting) / idle_lanes)):
            seed = self._admission.admit(self.status)
            batch += seed
            at_once = sum(job.calls.largest_round for job in batch)
            if not seed or at_once >= 2 * self._settings.concurrency / self._workers:
                break
        return batch

    def _start(self, batch: list[Job]) -> Any:
        task = self._task.remote(pickle.dumps(batch), self._gateway, self._setting)
        self._tasks[task] = {job.number: job for job in batch}
        return task

    def _collect(self, task: Any) -> Iterator[Result]:
        left = self._tasks[task]
        try:
            results: list[Result] = ray.get(next(task))
        except StopIteration:
            del self._tasks[task]
        except ray.exceptions.RayError as error:
            log.exception("A worker's task failed.")
            del self._tasks[task]
            yield from self._after_crash(list(left.values()), error)
        else:
            for result in results:
                self._admission.ended(left.pop(result.job))
                yield result

    def _after_crash(self, lost: list[Job], error: Exception) -> Iterator[Result]:
        """Each lost run is tried once more, from its stored answers. The loss of a node does not use up that try.

        A run that waits for no server is tried in a batch of its own, so that a second crash loses no other run.
        """
        again = [job for job in lost if job.number not in self._retried]
        for job in lost:
            if job.number in self._retried:
                self._admission.ended(job)
                yield Result(job.number, cause=f"its worker process died twice ({type(error).__name__})")
        if not isinstance(error, ray.exceptions.NodeDiedError | ray.exceptions.ObjectLostError):
            self._retried |= {job.number for job in again}
        self._alone.extend(job for job in again if not job.waits_for_a_server)
        if calling := [job for job in again if job.waits_for_a_server]:
            self._retries.append(calling)
