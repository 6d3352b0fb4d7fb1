"""The processes that share out a long replay end with their command, and say nothing of their own."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from marketsim.errors import UnfinishedError
from marketsim.experiments.planning.processes import mapped, usable_cores

pytestmark = [pytest.mark.slow, pytest.mark.skipif(usable_cores() < 2, reason="it needs two cores")]

WAITING = """
import signal, time
from marketsim.experiments.planning.processes import mapped

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    for number, _ in enumerate(mapped(time.sleep, [0.6] + [0] * 40 + [2])):
        if number == 20:
            print("under way", flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("ending", ["kill", "Ctrl-C"])
def test_they_end_with_their_command(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WAITING], start_new_session=True, **pipes) as command:
        assert command.stdout.readline() == "under way\n"
        children = psutil.Process(command.pid).children()
        command.kill() if ending == "kill" else os.killpg(command.pid, signal.SIGINT)
        try:
            _, printed = command.communicate(timeout=30)  # It returns once every child has closed the pipes.
        except subprocess.TimeoutExpired:
            for child in children:
                child.kill()
            raise
    assert len(children) > 1
    assert "Traceback" not in printed


def test_one_that_dies_is_named_in_a_sentence():
    with pytest.raises(UnfinishedError, match="process died"):
        list(mapped(exec, ["import time; time.sleep(0.6)", *["import os; os._exit(1)"] * 20]))
