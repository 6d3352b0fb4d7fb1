"""Fits the market to the S&P 500 of 1999-2018, and then to a series that the fitted market made.

`python -m benchmarks.fit [FOLDER]` takes about ten minutes on two cores. The fits stay in FOLDER, if one is given.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from arch.data import sp500

import marketsim

OWN_SEED = 9001  # Neither a search nor its verdict uses it.


def fit(folder: Path, name: str) -> None:
    """Ray's processes are not waited for, so their CPU time is read while they live."""
    command = [sys.executable, "-m", "marketsim", "fit", f"{name}.csv", "--name", name, "ray.workers=2"]
    started, cpu_s = time.monotonic(), {}
    with subprocess.Popen(command, cwd=folder) as fitting:
        driver = psutil.Process(fitting.pid)
        while fitting.poll() is None:
            with suppress(psutil.Error):
                for process in (driver, *driver.children(recursive=True)):
                    cpu_s[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(1)
    if fitting.returncode:
        sys.exit(fitting.returncode)
    minutes, core_minutes = (time.monotonic() - started) / 60, sum(cpu_s.values()) / 60
    print(f"\n{name}: {minutes:.1f} minutes (target: under 20), {core_minutes:.1f} core-minutes\n", flush=True)


def measure(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sp500.load().to_csv(folder / "sp500.csv")
    fit(folder, "sp500")
    config = marketsim.load_config("baseline=sp500", config_dir=folder / "conf")
    ticks = marketsim.simulate(config, OWN_SEED).frames["ticks"]
    ticks[["mid"]].iloc[-len(sp500.load()) :].to_csv(folder / "own.csv", index=False)
    fit(folder, "own")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch))
