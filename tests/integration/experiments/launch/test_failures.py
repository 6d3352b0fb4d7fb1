"""Whatever fails, the bill stays under the ceiling, and the same command ends with the frames of a clean launch."""

import re
import signal
import sys
import threading

import pytest

import marketsim as api

from support.launching import assert_same_frames, marketsim, study
from support.paid import Running, audit, paid_design, spent_usd
from support.servers import KEYS, Act, ModelServer

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")]

CELLS = "seeds: 2\ncells: {control: {llm: {share: 0.04}}, dose: {llm: {share: 0.08}}}\n"
CALLS = 120


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "launch").mkdir()
    return tmp_path / "launch"


@pytest.fixture
def assert_clean(folder, server, monkeypatch):
    """Compares with runs whose answers are bought afresh, in another workspace, from a server that works."""

    def compare():
        assert server.bill_usd <= spent_usd(folder)
        assert len({row["attempt"] for row in audit(folder)}) == len(audit(folder)) >= len(server.requests)
        server.script, mine = lambda seen: Act(), study(folder, "mine")
        for name, key in KEYS.items():
            monkeypatch.setenv(name, key)
        assert len(mine.outcomes) == 4
        for run in mine.folder.runs():
            assert_same_frames(mine.run(run.cell, run.seed), api.simulate(mine.config, run.seed, run.cell))

    return compare


def hold_from(server, number):
    release = threading.Event()
    server.script = lambda seen: Act(hold=release if seen.number >= number else None)
    return release


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_bad_night_at_the_server(folder, server, assert_clean, provider):
    faults = [Act(status=429), Act(status=500), Act(delay_s=60), Act(raw=b'{"outp'), Act(status=529), Act(hang_up=True)]
    server.script = lambda seen: faults[seen.number // 7 % 6] if seen.number % 7 == 3 else Act()
    arguments = [*paid_design(folder, server, CELLS, provider), "provider.timeout_s=3"]
    assert "ceiling" in marketsim(folder, "run", *arguments, "gateway.ceiling_usd=0.015", status=3, **KEYS)
    assert server.bill_usd <= spent_usd(folder) <= 0.015

    marketsim(folder, "run", *arguments, **KEYS)
    answered = [row["cache_key"] for row in audit(folder) if row["outcome"] == "answered"]
    assert len(answered) == len(set(answered)) == CALLS
    assert_clean()


def test_a_killed_worker_is_replaced_and_nothing_is_bought_twice(folder, server, assert_clean):
    release = hold_from(server, 60)
    with Running(folder, *paid_design(folder, server, CELLS)) as launch:
        launch.until(lambda: len(server.requests) > 60)
        launch.kill("ray::run_batch")
        release.set()
        launch.output(0)
    assert len(server.requests) == CALLS
    assert_clean()


@pytest.mark.parametrize(("victim", "status"), [("ray::GatewayActor", 3), ("driver", -signal.SIGKILL)])
def test_after_a_kill_only_the_calls_in_flight_are_bought_again(folder, server, assert_clean, victim, status):
    hold_from(server, 60)
    arguments = [*paid_design(folder, server, CELLS), "gateway.ceiling_usd=0.05"]
    with Running(folder, *arguments) as launch:
        launch.until(lambda: len(server.requests) > 60 and len(audit(folder)) == 60)
        launch.kill(victim)
        assert victim == "driver" or "the gateway's process died" in launch.output(status)
        server.script = lambda seen: Act()
        marketsim(folder, "run", *arguments, **KEYS)  # At once, while what is left of the first is still ending.
    lost = [row for row in audit(folder) if row["outcome"] == "lost"]
    assert 1 <= len(server.requests) - CALLS <= len(lost) <= 6
    assert spent_usd(folder) <= 0.05
    assert_clean()


def test_an_interrupted_launch_stores_the_answers_that_it_is_paying_for(folder, server, assert_clean):
    server.script = lambda seen: Act(delay_s=3 * (seen.number >= 60))
    arguments = paid_design(folder, server, CELLS)
    with Running(folder, *arguments) as launch:
        launch.until(lambda: len(server.requests) > 60)
        launch.driver.terminate()
        assert "The same command resumes" in launch.output(3)
    server.script = lambda seen: Act()
    marketsim(folder, "run", *arguments, **KEYS)
    assert (len(server.requests), spent_usd(folder)) == (CALLS, server.bill_usd)
    assert_clean()


@pytest.mark.parametrize(
    ("works_for", "refusal", "cause"),
    [
        (0, Act(status=401, error={"message": f"Wrong key {KEYS['OPENAI_API_KEY']}"}), "the API key was refused"),
        (10, Act(status=429, error={"type": "insufficient_quota"}), "insufficient_quota"),
    ],
)
def test_a_bad_key_or_no_credit_stops_the_launch_and_makes_no_holders(folder, server, works_for, refusal, cause):
    server.script = lambda seen: Act() if seen.number < works_for else refusal
    output = marketsim(folder, "run", *paid_design(folder, server, CELLS), status=3, **KEYS)
    assert cause in output
    assert "5ecret" not in output
    assert len(server.requests) <= works_for + 6  # Those that were in flight.
    assert not study(folder, "mine").folder.runs()


def test_a_low_output_cap_stops_the_launch_and_the_same_command_buys_no_more(folder, server):
    server.script = lambda seen: Act('{"action', stop="truncated")
    cells = "seeds: 2\ncells: {control: {llm: {share: 0.25}}}\n"  # No run ends within 50 answers.
    arguments = [*paid_design(folder, server, cells), "provider.max_output_tokens=16"]
    for _ in range(2):
        assert "raise provider.max_output_tokens from 16" in marketsim(folder, "run", *arguments, status=3, **KEYS)
        assert len(server.requests) == 50
    assert not list(folder.glob("results/runs/*/*/seed*"))


def test_a_study_too_small_to_be_stopped_shows_that_no_answer_was_valid(folder, server):
    server.script = lambda seen: Act("Hmm.")
    arguments = paid_design(folder, server, "seeds: 1\ncells: {control: {llm: {share: 0.04}}}\n")
    assert re.search(r"llm_valid_rate.*\n.*\ncontrol .* 0% ", marketsim(folder, "run", *arguments, **KEYS))
