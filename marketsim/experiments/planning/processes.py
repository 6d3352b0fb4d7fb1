"""Spreads replays over this machine's cores, without Ray."""

import math
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from marketsim.user_folders import current_folders, use_folders

Item = TypeVar("Item")
Result = TypeVar("Result")

_TRIAL_S, _CHUNK_S = 0.5, 0.2
_WORTH_PROCESSES_FROM_S = 4.0  # Each of them takes a second or two to import its libraries.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. It starts in this process, and hands the rest to others once that looks like a long wait.

    They import the user's code from the same folders as this one.
    """
    spent_s = 0.0
    for done, item in enumerate(items):
        each_s, left = spent_s / max(done, 1), len(items) - done
        if spent_s > _TRIAL_S and each_s * left > _WORTH_PROCESSES_FROM_S and (cores := min(usable_cores(), left)) > 1:
            with _pool(cores) as pool:
                chunk = math.ceil(min(_CHUNK_S / each_s, left / (4 * cores)))
                yield from pool.map(function, items[done:], chunksize=chunk)
            return
        started = time.monotonic()
        result = function(item)
        spent_s += time.monotonic() - started
        yield result


def in_another_process(function: Callable[[Item], Result], item: Item) -> Result:
    with _pool(1) as pool:
        return pool.submit(function, item).result()


def _pool(processes: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), use_folders, (current_folders(),))
