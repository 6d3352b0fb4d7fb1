"""Paid launches against a loopback server: their designs, their accounts, and their processes while they run."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from marketsim.gateway.ledger import read_spending
from marketsim.gateway.prices import PICO

from support.launching import COMMAND, SMALL_MARKET, design, environment, with_empty_mlflow_database
from support.servers import KEYS


def paid_design(folder, server, text, provider="openai"):
    return design(folder, f"{SMALL_MARKET}provider: {server.settings(provider)}\n{text}")


def spent_usd(folder):
    return read_spending(folder / "results/spend").charged / PICO


def audit(folder):
    return [json.loads(row) for row in (folder / "results/spend/audit.jsonl").read_text().splitlines()]


def billed_usd(study):
    return sum(run.frame("decisions", ["billed_usd"])["billed_usd"].sum() for run in study.folder.runs())


class Running:
    """A launch in the background. It touches only processes that descend from its own."""

    def __init__(self, folder, *arguments, verb="run", **variables):
        self._log = folder / "launch.log"
        self._seen = {}
        with_empty_mlflow_database(folder)
        # A shell's background job ignores SIGINT, and the launch would inherit that and never see a Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with self._log.open("w") as log:
            self.driver = subprocess.Popen(
                [*COMMAND, verb, *arguments],
                cwd=folder,
                env=environment(**KEYS | variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.descendants()
        self.driver.kill()
        self.driver.wait()
        for pid, (_, started, _) in self._seen.items():
            with contextlib.suppress(OSError):
                if _process(pid)[1] == started:  # Else the number has passed to somebody else's.
                    os.kill(pid, signal.SIGKILL)
        if folder := self.ray_folder():
            shutil.rmtree(folder, ignore_errors=True)

    def until(self, condition):
        deadline = time.monotonic() + 600
        while not condition():
            assert self.driver.poll() is None, self._log.read_text()
            assert time.monotonic() < deadline, self._log.read_text()
            time.sleep(0.05)

    def output(self, status):
        assert self.driver.wait(600) == status, self._log.read_text()
        assert "Traceback" not in self._log.read_text(), self._log.read_text()
        return self._log.read_text()

    def descendants(self):
        """Their command lines, by pid."""
        everyone, found, parents = {}, {}, {self.driver.pid} if self.driver.poll() is None else set()
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                everyone[int(path.name)] = _process(path.name)
        while parents := {pid for pid, (parent, *_) in everyone.items() if parent in parents}:
            found |= {pid: everyone[pid] for pid in parents}
        self._seen |= found
        return {pid: command for pid, (*_, command) in found.items()}

    def kill(self, title):
        """One process whose title starts so, or the driver."""
        pids = [pid for pid, command in self.descendants().items() if command.startswith(title)]
        os.kill(self.driver.pid if title == "driver" else pids[0], signal.SIGKILL)

    def ray_folder(self):
        self.descendants()
        found = re.search(r"--temp[-_]dir=(\S*/ms-\w+)", " ".join(command for *_, command in self._seen.values()))
        return found and Path(found[1])


def _process(pid):
    """Its parent, its start time and its command line."""
    fields = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    return int(fields[1]), fields[19], Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ")
