"""Whole launches of `classical_confirmatory` on two workers, in a scratch folder, beside runs of PAMS."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_LAUNCH = """
import resource, sys
from marketsim.cli import main
try:
    main(sys.argv[1:])
finally:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


class Launch(NamedTuple):
    wall_s: float
    driver_mb: float


def launch(folder: str, *overrides: str) -> Launch:
    command = [sys.executable, "-c", _LAUNCH, "run", "+design=classical_confirmatory", "ray.workers=2", *overrides]
    started = time.monotonic()
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return Launch(time.monotonic() - started, float(printed.split()[-1]))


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
    wall_s, driver_mb = map(statistics.median, zip(*first, strict=True))
    again_s = statistics.median(one.wall_s for one in again)
    return {
        "pams_cpu_s": pams_s,
        "pams_orders_per_cpu_s": orders / pams_s,
        "launch_s": wall_s,
        "launch_in_pams_runs": wall_s / pams_s,
        "relaunch_s": again_s,
        "relaunch_in_pams_runs": again_s / pams_s,
        "tenfold_runs_time": large.wall_s / wall_s,
        "driver_mb": driver_mb,
        "tenfold_runs_memory": large.driver_mb / driver_mb,
    }


if __name__ == "__main__":
    for name, value in measure(sys.argv[1]).items():
        print(f"{name:24}{value:12,.2f}")
