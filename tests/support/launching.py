"""Runs the real command, as a user would, in a folder of the test's own."""

import os
import subprocess
import sys
import textwrap

import pandas as pd

from marketsim.messages import BOOKKEEPING_COLUMNS
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace

COMMAND = [sys.executable, "-m", "marketsim"]
SMALL_MARKET = "market: {ticks: 120, warmup: 40}\n"


def environment(**variables):
    """Without the developer's own keys, so that no test can spend them."""
    return {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")} | variables


def marketsim(folder, *arguments, status=0, **variables):
    """Returns all that the command printed."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
        check=False,
    )
    assert done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def write(folder, path, text):
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(textwrap.dedent(text), encoding="utf-8")
    return file


def design(folder, text, name="mine"):
    """Saves a design, and returns the arguments that select it."""
    write(folder, f"conf/design/{name}.yaml", text)
    return [f"+design={name}", "--config-dir", "conf"]


def study(folder, name):
    return Study(Workspace(folder), name)


def assert_same_frames(one, other):
    for name in ("ticks", "trades", "agents", "decisions"):
        frames = [getattr(run, name).drop(columns=list(BOOKKEEPING_COLUMNS), errors="ignore") for run in (one, other)]
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def assert_same_runs(one, other):
    """Of two studies."""
    runs = [(run.cell, run.seed) for run in one.folder.runs()]
    assert runs
    assert runs == [(run.cell, run.seed) for run in other.folder.runs()]
    for cell, seed in runs:
        assert_same_frames(one.run(cell, seed), other.run(cell, seed))
