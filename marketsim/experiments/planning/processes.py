"""Spreads replays over this machine's cores, without Ray."""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from marketsim.errors import UnfinishedError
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
            chunk = math.ceil(min(_CHUNK_S / each_s, left / (4 * cores)))
            yield from _in_processes(function, items[done:], cores, chunk)
            return
        started = time.monotonic()
        result = function(item)
        spent_s += time.monotonic() - started
        yield result


def in_another_process(function: Callable[[Item], Result], item: Item) -> Result:
    (result,) = _in_processes(function, [item], processes=1, chunk=1)
    return result


def _in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int, chunk: int
) -> Iterator[Result]:
    pool = _pool(processes)
    try:
        with _ctrl_c_held_back():  # The processes start here.
            results = pool.map(function, items, chunksize=chunk)
        yield from results
    except BrokenProcessPool as error:
        raise UnfinishedError(
            "a process died while it made runs again, perhaps for lack of memory; the same command tries again"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(processes: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _prepare_process, (current_folders(),))


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process that starts meanwhile never gets one, and so prints no traceback. This one gets it afterwards."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_process(folders: tuple[str, ...]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    use_folders(folders)


def _end_with_parent() -> None:
    """Once its parent has been killed, a pool's process would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
