"""Whole launches of `classical_confirmatory` on two workers, in a scratch folder, beside runs of PAMS."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CELLS = 16
_SAMPLE_EVERY_S = 0.5
_LAUNCH = """
import resource, sys, time
from marketsim.cli import main
try:
    main(sys.argv[1:])
finally:
    unit = 2**20 if sys.platform == "darwin" else 2**10
    print(time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)
"""


class Launch(NamedTuple):
    wall_s: float
    outside_cpu_s: float  # That of the driver, with its tracking, and of every other process that is not a worker.
    driver_mb: float


def launch(folder: str, *overrides: str) -> Launch:
    command = [sys.executable, "-c", _LAUNCH, "run", "+design=classical_confirmatory", "ray.workers=2", *overrides]
    started, cpu_s = time.monotonic(), dict[int, float]()
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, cwd=folder, stdout=output) as driver:
        while driver.returncode is None:
            cpu_s |= _cpu_of_children(driver.pid)
            with suppress(subprocess.TimeoutExpired):
                driver.wait(_SAMPLE_EVERY_S)
        wall_s = time.monotonic() - started
        if driver.returncode:
            raise subprocess.CalledProcessError(driver.returncode, command)
        output.seek(0)
        driver_cpu_s, driver_mb = map(float, output.read().split()[-2:])
    return Launch(wall_s, driver_cpu_s + sum(cpu_s.values()), driver_mb)


def _cpu_of_children(driver: int) -> dict[int, float]:
    """By process, with 0 for a worker. Ray gives that its title only once it has started."""
    cpu_s = {}
    for child in psutil.Process(driver).children(recursive=True):
        with suppress(psutil.Error, IndexError):
            is_worker, times = child.cmdline()[0].startswith("ray::"), child.cpu_times()
            cpu_s[child.pid] = 0 if is_worker else times.user + times.system
    return cpu_s


def pams_run(python: str, seed: int) -> tuple[float, float]:
    """Its orders and CPU seconds."""
    command = [str(Path(python).absolute()), "-m", "benchmarks.peers.on_pams", str(seed)]
    printed = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=True).stdout
    orders, cpu_s = map(float, printed.split())
    return orders, cpu_s


def measure(pams_python: str, repeats: int = 3) -> dict[str, float]:
    first, again, pams = [], [], []
    for repeat in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            first.append(launch(folder))
            pams += [pams_run(pams_python, 3 * repeat + seed) for seed in range(3)]
            again.append(launch(folder))
    with tempfile.TemporaryDirectory() as folder:
        large = launch(folder, "seeds=300")
    orders, pams_s = map(statistics.median, zip(*pams, strict=True))
    small = Launch(*map(statistics.median, zip(*first, strict=True)))
    again_s = statistics.median(one.wall_s for one in again)
    return {
        "pams_cpu_s": pams_s,
        "pams_orders_per_cpu_s": orders / pams_s,
        "launch_s": small.wall_s,
        "launch_in_pams_runs": small.wall_s / pams_s,
        "relaunch_s": again_s,
        "relaunch_in_pams_runs": again_s / pams_s,
        "tenfold_runs_time": large.wall_s / small.wall_s,
        "driver_mb": small.driver_mb,
        "tenfold_runs_memory": large.driver_mb / small.driver_mb,
        **_for_one_more_run(small, large, CELLS * (300 - 30), ""),
        **without_frames(),
    }


def without_frames() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        small = launch(folder, "output.frames=false")
    with tempfile.TemporaryDirectory() as folder:
        large, again = (launch(folder, "output.frames=false", "seeds=1250") for _ in range(2))
    return {
        **_for_one_more_run(small, large, CELLS * (1250 - 30), "frameless_"),
        "frameless_20000_runs_s": large.wall_s,
        "frameless_20000_runs_again_s": again.wall_s,
        "frameless_20000_runs_driver_mb": large.driver_mb,
    }


def _for_one_more_run(small: Launch, large: Launch, added_runs: int, prefix: str) -> dict[str, float]:
    return {
        f"{prefix}outside_workers_ms": 1000 * (large.outside_cpu_s - small.outside_cpu_s) / added_runs,
        f"{prefix}one_more_run_wall_ms": 1000 * (large.wall_s - small.wall_s) / added_runs,
    }


if __name__ == "__main__":
    for name, value in measure(sys.argv[1]).items():
        print(f"{name:32}{value:12,.2f}")
