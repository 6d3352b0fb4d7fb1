"""The ceiling, the caps and the rate limits, in whole runs and launches."""

import re
import threading

import pytest

import marketsim as api

from support.launching import assert_same_frames, marketsim, study
from support.paid import Running, billed_usd, paid_design, spent_usd
from support.servers import KEYS, Act, ModelServer, Tokens

TWO_CELLS = "cells: {control: {llm: {share: 0.04}}, dose: {llm: {share: 0.08}}}\n"  # 60 calls a seed.


@pytest.mark.parametrize(
    ("cap", "value", "answered"), [("decision_cap", 7, 7), ("token_cap", 4500, 6), ("usd_cap", 0.001, 4)]
)
def test_a_cap_stops_at_the_same_decision_in_a_replay(monkeypatch, cap, value, answered):
    """Rounds of two calls, each of 1,000 tokens and 0.0003 USD."""
    with ModelServer(lambda seen: Act(tokens=Tokens(500, output=500))) as server:
        settings = ["market.ticks=120", "market.warmup=40", "llm.share=0.08", f"llm.{cap}={value}"]
        config = api.load_config(*server.overrides(), *settings)
        with monkeypatch.context() as keyed:
            keyed.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
            bought = api.simulate(config, 1)
        replayed = api.simulate(config, 1)
    assert len(server.requests) == replayed.decisions["cached_hit"].sum() == answered
    halted = bought.decisions[answered:]
    assert set(zip(halted["reason"], halted["detail"], halted["action"], strict=True)) == {
        ("budget_halt", f"llm.{cap}", "hold")
    }
    assert_same_frames(bought, replayed)


@pytest.mark.slow
def test_the_ceiling_leaves_whole_seeds_and_a_higher_one_does_only_the_rest(tmp_path):
    with ModelServer(lambda seen: Act(tokens=Tokens(500, output=900))) as server:  # 0.03 USD a seed: twice the guess.
        arguments = paid_design(tmp_path, server, f"seeds: 6\n{TWO_CELLS}")
        output = marketsim(tmp_path, "run", *arguments, "gateway.ceiling_usd=0.11", status=3, **KEYS)
        before = {run.name: run.manifest().run_id for run in study(tmp_path, "mine").folder.runs()}
        assert sorted(before) == [f"{cell}/seed{seed:04d}" for cell in ("control", "dose") for seed in (101, 102, 103)]
        assert server.bill_usd == spent_usd(tmp_path) == 0.09
        assert "mine has 3 of 6 seeds complete in every cell." in output
        rest, remaining = re.search(r"would cost about (\S+) USD; (\S+) USD remain", output).groups()
        assert (float(rest), float(remaining)) == (pytest.approx(0.09, rel=0.05), 0.02)

        assert "finished 6 runs" in marketsim(tmp_path, "run", *arguments, "gateway.ceiling_usd=1", **KEYS)
    after = {run.name: run.manifest().run_id for run in study(tmp_path, "mine").folder.runs()}
    assert (len(after), server.bill_usd) == (12, 0.18)
    assert before.items() <= after.items()


@pytest.mark.slow
def test_one_seed_that_meets_the_ceiling_after_throttling_has_used_most_of_it(tmp_path):
    throttled = Act(status=429, headers={"retry-after-ms": "20"})
    with ModelServer(lambda seen: throttled if seen.number % 4 == 1 else Act()) as server:
        arguments = paid_design(tmp_path, server, "seeds: 1\ncells: {control: {llm: {share: 0.5}}}\n")
        output = marketsim(tmp_path, "run", *arguments, "gateway.ceiling_usd=0.02", status=3, **KEYS)
    assert "the ceiling of 0.02 USD (gateway.ceiling_usd) was reached" in output
    print(f"used {server.bill_usd / 0.02:.0%}")
    assert 0.8 * 0.02 <= server.bill_usd <= 0.02


@pytest.mark.slow
def test_a_second_launch_is_refused_while_one_is_buying(tmp_path):
    refused = threading.Event()
    with ModelServer(lambda seen: Act(hold=refused)) as server:
        arguments = paid_design(tmp_path, server, f"seeds: 1\n{TWO_CELLS}")
        with Running(tmp_path, *arguments, "provider.timeout_s=600") as first:
            first.until(lambda: server.requests)
            assert "another launch is running mine" in marketsim(tmp_path, "run", *arguments, status=2, **KEYS)
            other = marketsim(tmp_path / "conf", "run", *arguments[:2], ".", "llm.replicate=1", status=2, **KEYS)
            assert "another launch is calling a model" in other
            refused.set()
            first.output(0)
    assert len(server.requests) == 60


@pytest.mark.slow
def test_yes_pays_again_for_the_cell_that_changed_and_for_no_other(tmp_path):
    with ModelServer() as server:
        arguments = paid_design(tmp_path, server, f"seeds: 1\n{TWO_CELLS}")
        marketsim(tmp_path, "run", *arguments, **KEYS)
        paid_design(tmp_path, server, f"seeds: 1\n{TWO_CELLS.replace('0.08', '0.08, replicate: 1')}")
        output = marketsim(tmp_path, "run", *arguments, "--yes", **KEYS)
    assert "the cache lacks 40 calls" in output
    assert len(server.requests) == 60 + 40


@pytest.mark.slow
def test_two_hundred_calls_are_in_flight_at_once(tmp_path):
    crowded = threading.Event()

    def script(seen):
        if server.in_flight >= 199:
            crowded.set()
        # Past the first 50 answers a call waits for the crowd, so that a slow machine cannot fail the test.
        return Act(delay_s=2, hold=crowded if seen.number >= 50 else None)

    with ModelServer(script) as server:
        cells = "seeds: 6\ncells: {control: {llm: {share: 0.5, batches: 1, decision_cap: 100}}}\n"
        marketsim(tmp_path, "run", *paid_design(tmp_path, server, cells), "gateway.concurrency=200", **KEYS)
    assert (server.most_in_flight, len(server.requests)) == (200, 600)


@pytest.mark.slow
def test_no_minute_at_the_server_exceeds_the_limit(tmp_path):
    with ModelServer() as server:
        arguments = paid_design(tmp_path, server, f"seeds: 1\n{TWO_CELLS}")
        marketsim(tmp_path, "run", *arguments, "gateway.requests_per_minute=35", **KEYS)
    assert len(server.requests) == 60
    assert server.busiest_window(60) <= 35


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_pilot_design_runs_and_its_bill_is_the_servers(tmp_path, provider):
    with ModelServer(lambda seen: Act(tokens=Tokens(200, 600 * (seen.number % 2), seen.number % 7, 350))) as server:
        arguments = [f"+design=pilot_{provider}", *server.overrides(provider), "name=pilot"]
        marketsim(tmp_path, "run", *arguments, "seeds=1", "llm.decision_cap=60", **KEYS)
    pilot = study(tmp_path, "pilot")
    assert (len(pilot.outcomes), set(pilot.outcomes["provider"].dropna())) == (16, {provider})
    assert 0 < billed_usd(pilot) == pytest.approx(server.bill_usd, abs=1e-12)
