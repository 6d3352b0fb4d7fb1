"""A read-only folder and a full disk, each mounted in a namespace of the command's own."""

import re
import shlex
import subprocess
import sys

import pytest

from support.launching import COMMAND, environment

pytestmark = pytest.mark.slow
READ_ONLY = "mount --bind results results && mount -o remount,ro,bind results"
FULL = (
    "cp -a results kept && mount -t tmpfs -o size=20m none results && cp -a kept/. results && rm -r kept && "
    "(cat /dev/zero > results/ballast; truncate -s -{spare} results/ballast) 2>/dev/null"
)


@pytest.fixture
def mounted(finished):
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs mount namespaces")

    def run(mounting, *command, status):
        script = f"{mounting} && exec {shlex.join(command)}"
        done = subprocess.run(
            ["unshare", "-rm", "sh", "-c", script], env=environment(), capture_output=True, text=True, check=False
        )
        assert (done.returncode, "Traceback" in done.stdout + done.stderr) == (status, False), done.stdout + done.stderr
        return done

    return run


def test_reading_commands_work_on_a_read_only_folder(finished, mounted):
    script = (
        "import marketsim\n"
        "from marketsim.cli.commands import app\n"
        f"for words in (['verify', 'mine'], ['cache', 'stats'], ['cache', 'export', 'answers.jsonl'], ['track'], "
        f"['budget', *{finished.arguments}, 'seeds=7']):\n"
        "    assert not app(words, standalone_mode=False)\n"
        "saved = marketsim.load_study('mine')\n"
        "again = marketsim.simulate(marketsim.load_config('+design=mine', config_dir='conf'), 101, 'dose')\n"
        "print(again.ticks.equals(saved.run('dose', 101).ticks))"
    )
    printed = mounted(READ_ONLY, sys.executable, "-c", script, status=0).stdout
    for part in ("all 12 runs match", "30 answers in results/cache", "Wrote 30 answers", "5 to buy", "True\n"):
        assert part in printed


@pytest.mark.parametrize("name", ["run", "report", "export"])
def test_a_command_that_writes_says_that_the_folder_is_read_only(finished, mounted, name):
    arguments = finished.arguments if name == "run" else ["mine"]
    (line,) = mounted(READ_ONLY, *COMMAND, name, *arguments, status=2).stderr.splitlines()
    assert "results is read-only" in line


@pytest.mark.parametrize("spare", ["0", "200K"])
def test_a_full_disk_is_named_with_the_log(finished, mounted, spare):
    done = mounted(FULL.format(spare=spare), *COMMAND, *finished.run, "seeds=20", "only=[control]", status=3)
    (line,) = done.stderr.splitlines()
    assert "No space left on device" in line
    assert spare == "0" or "results/logs/" in line


def test_a_sweep_stops_at_the_first_run_that_finds_the_disk_full(finished, mounted):
    sweep = ("seeds=400", "only=[control]", "name=sweep")
    done = mounted(FULL.format(spare="200K"), *COMMAND, *finished.run, *sweep, status=3)
    assert re.search(r"sweep/control/seed\d+: No space left on device", done.stderr)
