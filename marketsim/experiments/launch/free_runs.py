"""Free runs that no study saves: Ray's workers make them, and return only what a function makes of each."""

import itertools
import math
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from marketsim.config.run_settings import RunSettings
from marketsim.errors import InputError, UnfinishedError
from marketsim.experiments.launch.gc_tuning import less_garbage_collection
from marketsim.experiments.launch.user_code import UserCode
from marketsim.kind import Outcomes
from marketsim.kind.outcomes import outcomes_of
from marketsim.store import Workspace
from marketsim.store.free_runs import finish_free_run

Result = TypeVar("Result")

_LARGEST_BATCH = 16
_BATCHES_AHEAD = 4  # For each worker. Results come in order, so one slow batch must not leave the others idle.


def free_outcomes(settings: RunSettings, seed: int) -> Outcomes:
    return outcomes_of(finish_free_run(settings, seed, Workspace.find()).frames, settings)


class FreeRuns:
    """It works inside a session that `local_ray` or `joined_cluster` has opened."""

    def __init__(self, workers: int, code: UserCode) -> None:
        import ray

        self._workers = workers
        self._code = ray.put(code)
        self._task: Any = ray.remote(max_retries=2)(_run_batch)  # Nothing is bought, so Ray may repeat a lost task.

    def map(
        self, function: Callable[[RunSettings, int], Result], runs: Sequence[tuple[RunSettings, int]]
    ) -> Iterator[Result]:
        """Gives the function each pair of settings and seed, and yields its results in order. It must be picklable."""
        import ray

        size = min(_LARGEST_BATCH, math.ceil(len(runs) / (_BATCHES_AHEAD * self._workers))) or 1
        batches = (pickle.dumps((function, runs[start : start + size])) for start in range(0, len(runs), size))
        tasks = (self._task.remote(batch, self._code) for batch in batches)
        under_way = deque(itertools.islice(tasks, _BATCHES_AHEAD * self._workers))
        while under_way:
            try:
                results = ray.get(under_way.popleft())
            except ray.exceptions.RayTaskError as error:
                raise error.cause if isinstance(error.cause, InputError | UnfinishedError) else error from None
            except ray.exceptions.RayError as error:
                raise UnfinishedError(f"a worker process kept dying ({type(error).__name__})") from error
            under_way.extend(itertools.islice(tasks, 1))
            yield from results


def _run_batch(pickled: bytes, code: UserCode) -> list[Any]:
    """The runs come pickled, because their settings may be of a class that only the user's code defines."""
    code.install()
    function, runs = pickle.loads(pickled)
    with less_garbage_collection():
        return [function(settings, seed) for settings, seed in runs]
