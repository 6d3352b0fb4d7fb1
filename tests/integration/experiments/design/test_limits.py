"""Input past a limit is refused before any memory is spent on it."""

import json
import subprocess
import sys

import pytest

from support.launching import write

# The cap is set once the libraries are loaded, since they reserve address space by the number of cores.
CAPPED = """
import contextlib, io, json, resource, sys
from marketsim.cli import main
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    main(["budget"])
import marketsim.experiments.launch.launcher
loaded = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (loaded + 300 * 2**20,) * 2)
for arguments in json.loads(sys.argv[1]):
    try:
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            main(["run", "--config-dir", "conf", *arguments])
    except SystemExit as ended:
        print(json.dumps([ended.code, printed.getvalue()]))
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)
DESIGNS = {
    "cells": "factors:\n" + "".join(f"  market.{key}: {list(range(200, 300))}\n" for key in "abcde"),
    "large": "# padding\n" * 200_000,
    "bomb": BOMB,
    "deep": "a: " + "[" * 20_000,
}
CASES = {
    "market.ticks=1000000000": "less than or equal to 1000000",
    "population.size=1000000000": "less than or equal to 1000000",
    "market.ticks=1000000 population.size=1000000": "over the limit of 20,000,000",
    "market.ticks=1000000 market.assets=20": "over the limit of 2,000,000",
    "population.size=50000 population.activity=0.01 llm.share=0.9 llm.every=2": "over the limit of 2,000,000",
    "seeds=1000000000": "less than or equal to 100000",
    "+design=classical_confirmatory seeds=100000": "over the limit of 1,000,000 runs",
    "-m market.ticks=range(200,1000000000)": "more than 1000 studies",
    "-m +design=smoke seeds=100000 market.ticks=range(200,1100)": "over the limit of 1,000,000 runs",
    "+design=cells": "limit of 2,000 cells",
    "+design=large": "limit of 1,000,000 bytes",
    "+design=bomb": "more than 200,000 settings",
    "+design=deep": "not valid YAML",
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_input_past_each_limit_is_refused_under_a_memory_cap(tmp_path):
    for name, text in DESIGNS.items():
        write(tmp_path, f"conf/design/{name}.yaml", text)
    command = [sys.executable, "-c", CAPPED, json.dumps([case.split() for case in CASES])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    for (case, cause), line in zip(CASES.items(), done.stdout.splitlines(), strict=True):
        status, message = json.loads(line)
        assert (status, cause in message) == (2, True), (case, message)
    assert not (tmp_path / "results").exists()
