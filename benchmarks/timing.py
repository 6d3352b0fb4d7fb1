"""Times several jobs in turn, so that a noisy machine slows them all alike."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import marketsim
from marketsim.compiled import UNCOMPILED_NOTICE


class Work(NamedTuple):
    orders: float
    trades: float


class Timing(NamedTuple):
    """Medians over the seeds."""

    orders: float
    trades: float
    cpu_s: float
    orders_per_cpu_s: float


Job = Callable[[int], Work]
"""Takes a seed."""


def simulation(*overrides: str) -> Job:
    """`simulate` as a user calls it, with its frames and outcomes."""
    config = marketsim.load_config(*overrides)

    def job(seed: int) -> Work:
        outcomes = marketsim.simulate(config, seed).outcomes
        return Work(outcomes["orders"] or 0, outcomes["trades"] or 0)

    return job


def side_by_side(jobs: Mapping[str, Job], repeats: int) -> dict[str, Timing]:
    if not marketsim.COMPILED:
        print(UNCOMPILED_NOTICE, file=sys.stderr)
    samples: dict[str, list[Timing]] = {name: [] for name in jobs}
    for seed in range(repeats + 1):
        for name, job in jobs.items():
            started = time.process_time()
            work = job(seed)
            cpu_s = time.process_time() - started
            if seed:  # The first round pays for imports and cold caches.
                samples[name].append(Timing(*work, cpu_s, work.orders / cpu_s))
    return {name: Timing(*map(statistics.median, zip(*rows, strict=True))) for name, rows in samples.items()}
