"""One paid launch, looked at from every side."""

import json
import shutil
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from support.launching import assert_same_runs, marketsim, study
from support.paid import Running, audit, billed_usd, paid_design, spent_usd
from support.servers import KEYS, Act, ModelServer, Tokens

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's folder is found through /proc")

SHOCK_TICK = 80
CELLS = """
seeds: 1
llm: {share: 0.04}
cells:
  control: {}
  rumour: {shocks: [{kind: rumour, tick: 80, size: 0.1}]}
  claude: {provider: CLAUDE}
  mixed:
    llm: {replicate: 1, cohorts: {gpt: {share: 0.5, provider: {effort: high}}, claude: {share: 0.5, provider: CLAUDE}}}
"""
AMBIENT = {
    "ANTHROPIC_AUTH_TOKEN": "token-5ecret", "OPENAI_ORG_ID": "org-5ecret", "OPENAI_LOG": "debug",
    "ANTHROPIC_LOG": "debug",
}  # fmt: skip


def holding_a_secret(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert files
    return [path for path in files if b"5ecret" in path.read_bytes()]


@pytest.fixture(scope="module")
def paid(tmp_path_factory):
    folder, inspected = tmp_path_factory.mktemp("paid"), threading.Event()

    def script(seen):
        if seen.number == 5:
            return Act(status=429, error={"message": f"Too fast for {seen.headers['authorization']}"})
        snapshot = f"gpt-6-luna-{1 + (seen.tick > 60)}" if seen.api == "responses" else None
        tokens = Tokens(150 + seen.tick, 600 * (seen.tick > 40), 600 * (seen.tick <= 40), 150, 100)
        return Act(tokens=tokens, model=snapshot, hold=inspected if seen.tick > 100 else None)

    with ModelServer(script) as server, ModelServer() as decoy:
        claude = server.settings("anthropic")
        arguments = paid_design(folder, server, CELLS.replace("CLAUDE", claude))
        (folder / ".env").write_bytes(
            b'\xef\xbb\xbfexport ANTHROPIC_API_KEY="%s"\r\n' % KEYS["ANTHROPIC_API_KEY"].encode()
        )
        elsewhere = dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "HTTP_PROXY"), decoy.url("anthropic"))
        with Running(folder, *arguments, ANTHROPIC_API_KEY="", **AMBIENT, **elsewhere) as launch:
            launch.until(lambda: any(seen.tick > 100 for seen in server.requests))
            leaks = holding_a_secret(launch.ray_folder())
            inspected.set()
            output = launch.output(0)
        assert not decoy.requests
        yield SimpleNamespace(
            folder=folder, study=study(folder, "mine"), server=server, arguments=arguments, output=output, leaks=leaks
        )


@pytest.fixture
def copy(paid, tmp_path, monkeypatch):
    """Of the folder, in which the test works. Nothing may be sent from it."""
    sent = len(paid.server.requests)
    shutil.copytree(paid.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("mlruns", ".env"))
    monkeypatch.chdir(tmp_path / "copy")
    yield tmp_path / "copy"
    assert len(paid.server.requests) == sent


def test_the_decision_logs_the_ledger_and_the_last_message_all_show_the_servers_bill(paid):
    bill = paid.server.bill_usd
    assert spent_usd(paid.folder) == bill
    assert billed_usd(paid.study) == pytest.approx(bill, abs=1e-12)
    assert f"bought {len(paid.server.billed)} calls and spent {bill:.4f} USD" in paid.output


def test_the_estimate_came_first_and_counted_the_calls(paid):
    assert f"{len(paid.server.billed)} to buy" in paid.output.splitlines()[1]


def test_the_audit_log_has_one_row_for_each_attempt(paid):
    rows = audit(paid.folder)
    assert sorted(row["attempt"] for row in rows) == list(range(1, len(paid.server.requests) + 1))
    assert [row["outcome"] for row in rows if row["outcome"] != "answered"] == ["released"]
    assert sum(row["charged_usd"] for row in rows) == pytest.approx(paid.server.bill_usd, abs=1e-12)


def test_cells_that_are_identical_until_a_shock_pay_once_for_the_decisions_before_it(paid):
    both = pd.concat(paid.study.run(cell, 101).decisions for cell in ("control", "rumour"))
    before = both[both["tick"] < SHOCK_TICK].groupby("cache_key")
    assert set(before.size()) == {2}
    assert (before["billed_usd"].sum() == before["cost_usd"].first()).all()
    assert both[both["tick"] > SHOCK_TICK]["cache_key"].is_unique


def test_a_cell_and_a_cohort_have_their_own_provider(paid):
    assert set(paid.study.run("claude", 101).decisions["model"]) == {"claude-haiku-5-5"}
    mixed = paid.study.run("mixed", 101).decisions
    assert set(zip(mixed["cohort"], mixed["provider"], strict=True)) == {("gpt", "openai"), ("claude", "anthropic")}
    eager = [seen for seen in paid.server.billed if seen.body.get("reasoning") == {"effort": "high"}]
    assert len(eager) == (mixed["cohort"] == "gpt").sum()


def test_two_snapshots_of_one_model_are_flagged(paid):
    (flag,) = paid.study.flags
    assert "gpt-6-luna answered under 2 snapshots (gpt-6-luna-1, gpt-6-luna-2)" in flag
    assert flag in paid.output


def test_no_key_is_in_results_mlruns_rays_logs_or_the_output(paid):
    assert paid.leaks == holding_a_secret(paid.folder / "results", paid.folder / "mlruns") == []
    assert "5ecret" not in paid.output


def test_budget_allows_for_finished_runs_and_uses_the_measured_tokens(paid, copy, command):
    done, more = (json.loads(command("budget", *paid.arguments, seeds, "--json")) for seeds in ("seeds=1", "seeds=2"))
    assert (done["calls_to_buy"], done["usd_expected"]) == (0, 0)
    assert done["usd_remaining"] == pytest.approx(40 - paid.server.bill_usd, abs=1e-6)
    assert (more["runs"], more["runs_to_do"], more["calls_to_buy"]) == (8, 4, len(paid.server.billed))

    calm = json.loads(command("budget", *paid.arguments, "seeds=2", "only=[control]", "--json"))
    assert calm["token_profile"] == "measured"
    assert calm["usd_expected"] / calm["calls_to_buy"] == pytest.approx((820 * 0.1 + 150 * 0.5) / 10**6, rel=0.1)


def test_budget_allows_for_stored_answers(paid, copy, command):
    shutil.rmtree(copy / "results/runs")
    costs = json.loads(command("budget", *paid.arguments, "--json"))
    assert (costs["runs_to_do"], costs["calls_to_buy"], costs["usd_expected"]) == (4, 0, 0)


def test_with_no_terminal_finished_runs_are_not_paid_for_again(paid, copy):
    with (copy / "conf/design/mine.yaml").open("a") as file:
        file.write("prompt: personas_mixed\n")
    assert "would have to be paid for again; --yes" in marketsim(copy, "run", *paid.arguments, status=3, **KEYS)
    assert_same_runs(study(copy, "mine"), paid.study)


def test_a_missing_key_stops_the_launch_before_it_starts(paid, copy, command):
    assert "needs OPENAI_API_KEY" in command("run", *paid.arguments, "seeds=2", "only=[control]", status=2)


def test_a_studys_export_holds_the_answers_that_it_used(paid, copy, command):
    shutil.rmtree(copy / "results/runs/mine/claude")
    used = {key for run in study(copy, "mine").folder.runs() for key in run.frame("decisions")["cache_key"]}
    assert len(used) < len(paid.server.billed)
    command("cache", "export", "mine.jsonl", "--study", "mine")
    assert {json.loads(line)["key"] for line in Path("mine.jsonl").read_text().splitlines()[1:]} == used


@pytest.mark.slow
def test_a_reader_replays_the_published_cache_with_no_key(paid, copy, tmp_path):
    marketsim(copy, "cache", "export", tmp_path / "answers.jsonl")
    reader = shutil.copytree(copy / "conf", tmp_path / "reader/conf").parent
    marketsim(reader, "cache", "import", "../answers.jsonl")
    output = marketsim(reader, "run", *paid.arguments, "seeds=2", "gateway.replay_only=true", status=3)
    assert "gateway.replay_only forbids buying it" in output
    assert_same_runs(study(reader, "mine"), paid.study)
    assert not (reader / "results/spend").exists()


@pytest.mark.slow
def test_a_dry_run_of_a_design_with_hosted_cells_sends_nothing_and_moves_nothing(paid, copy):
    marketsim(copy, "run", *paid.arguments, "provider=mock", **KEYS)
    assert set(study(copy, "mine-mock").outcomes["provider"]) == {"mock"}
    assert_same_runs(study(copy, "mine"), paid.study)
    assert not (copy / "results/outdated").exists()


@pytest.mark.parametrize("narrowed", ["only=[control]", "seeds=[102]", "gateway.replay_only=true"])
def test_paid_runs_that_no_longer_replay_are_not_moved_by_a_launch_that_would_not_redo_them(
    paid, copy, command, monkeypatch, narrowed
):
    file = copy / "conf/design/mine.yaml"
    file.write_text(file.read_text().replace("size: 0.1", "size: 0.2"))
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    output = command("run", *paid.arguments, narrowed, status=3)
    assert "would have to be paid for again; --yes" in output
    assert_same_runs(study(copy, "mine"), paid.study)


def test_a_renamed_cell_that_no_longer_replays_is_not_bought_again_unasked(paid, copy, command, monkeypatch):
    file = copy / "conf/design/mine.yaml"
    file.write_text(file.read_text().replace("rumour: {", "story: {").replace("size: 0.1", "size: 0.2"))
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    assert "would have to be paid for again; --yes" in command("run", *paid.arguments, status=3)
    assert_same_runs(study(copy, "mine"), paid.study)
