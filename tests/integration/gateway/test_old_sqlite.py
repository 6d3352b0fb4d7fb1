"""Debian 11 and many clusters have SQLite 3.34."""

import os
import subprocess
import sys

import pytest

from support.launching import environment, marketsim
from support.paid import paid_design, spent_usd
from support.servers import KEYS, ModelServer

pytestmark = pytest.mark.slow


def test_a_paid_launch_works_on_sqlite_3_34(tmp_path):
    if not (library := os.environ.get("MARKETSIM_OLD_SQLITE")):
        pytest.skip("set MARKETSIM_OLD_SQLITE to an LD_PRELOAD that gives SQLite 3.34, as .ci/run does")
    version = [sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"]
    assert subprocess.check_output(version, env=environment(LD_PRELOAD=library), text=True).startswith("3.34")
    with ModelServer() as server:
        arguments = paid_design(tmp_path, server, "llm: {share: 0.04}\n")
        output = marketsim(tmp_path, "run", *arguments, LD_PRELOAD=library, **KEYS)
    assert 0 < server.bill_usd == spent_usd(tmp_path)
    assert "MLflow failed" not in output
