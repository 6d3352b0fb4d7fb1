"""Real launches: Hydra, Ray, the run folders and MLflow."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import marketsim as api
from marketsim.errors import ConservationError

from support.launching import (
    SMALL_MARKET,
    assert_conserved,
    assert_same_frames,
    assert_same_runs,
    design,
    environment,
    marketsim,
    study,
    write,
)
from support.mlflow_server import defined, local_client, tracked
from support.studies import load

DOSE = SMALL_MARKET + "cells:\n  control: {}\n  dose: {llm: {share: 0.25}}\n"
FRAGILE_TRADER = """
import os, pathlib
import marketsim

class Fragile(marketsim.Trader):
    def decide(self, market):
        fault = pathlib.Path(os.environ["FAULT"])
        if market.tick == 50 and fault.exists() and f"{market.public_value:.4f}" in fault.read_text():
            raise RuntimeError("as planned")
        return [marketsim.market_order(marketsim.BUY, 1)] if self.random.chance(0.1) else []
"""
KILLING_HOOK = """
import sys

def kill_the_launch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("seed0105"):
        os.killpg(int(os.environ["KILL"]), 9)
        os.kill(os.getpid(), 9)

if "KILL" in os.environ:
    sys.addaudithook(kill_the_launch)
"""


def run_ids(saved):
    return {run.name: run.manifest().run_id for run in saved.folder.runs()}


def test_the_first_launch_puts_every_run_outcome_and_file_in_mlflow(demo_workspace):
    saved, mlflow = study(demo_workspace, "demo"), local_client(demo_workspace)
    runs = tracked(mlflow, "demo")
    assert {experiment.name for experiment in mlflow.search_experiments()} == {"Default", "demo"}
    assert runs.keys() == run_ids(saved).keys()
    assert {run.info.status for run in runs.values()} == {"FINISHED"}

    run, row = runs["dose_025/seed0103"], saved.outcomes.set_index(["cell", "seed"]).loc["dose_025", 103]
    assert (
        run.data.params.items() >= {"cell": "dose_025", "seed": "103", "llm_share": "0.25", "provider": "mock"}.items()
    )
    outcomes = defined(row[[*saved.run("dose_025", 103).outcomes, "twin_excess_return"]])
    assert run.data.metrics.items() >= outcomes.items()
    assert run.data.metrics.keys() - outcomes.keys() == {"price", "value", "llm_share", "llm_memory"}
    assert [point.value for point in mlflow.get_metric_history(run.info.run_id, "gini")] == [row["gini"]]
    files = {file.name for file in saved.folder.run("dose_025", 103).path.iterdir()}
    assert {file.path for file in mlflow.list_artifacts(run.info.run_id)} == files


def test_a_launch_ends_with_means_hypotheses_and_where_to_look(demo_workspace):
    printed = (demo_workspace / "launch.txt").read_text()
    for part in ("Cell means of demo", "Hypotheses, on the planned seeds", "no evidence about LLMs", "report.html"):
        assert part in printed


def test_a_launch_leaves_a_log(demo_workspace):
    (log,) = (demo_workspace / "results/logs").iterdir()
    assert len(set(re.findall(r"/\w+/seed\d+", "".join(re.findall("Saved: .*", log.read_text()))))) == 40


def test_a_launched_run_is_the_run_that_simulate_gives(demo_workspace):
    launched = study(demo_workspace, "demo").run("dose_025", 102)
    here = api.simulate(api.load_config("+design=demo"), 102, "dose_025")
    assert_same_frames(launched, here)
    assert launched.outcomes == here.outcomes
    assert_conserved(launched)


def test_a_run_whose_accounts_do_not_balance_is_refused(tmp_path):
    write(tmp_path, "conf/leak.py", "def leak(levers):\n    levers._ledger.reserves += 1\n")
    config = load(f"{SMALL_MARKET}shocks: [{{_target_: leak.leak, tick: 60, duration: 1}}]")
    with pytest.raises(ConservationError, match="cash sums to"):
        api.simulate(config, 1)


def test_a_moved_folder_is_tracked_again_and_a_launch_with_nothing_to_do_changes_nothing(demo_workspace, tmp_path):
    moved = shutil.copytree(demo_workspace, tmp_path / "moved 50% ?")
    shutil.rmtree(next((moved / "mlruns/artifacts/demo").glob("*/artifacts/manifest.json")).parents[1])
    assert "all 40 runs of demo; 1 were added" in marketsim(moved, "track")
    runs = tracked(local_client(moved), "demo")
    assert len(runs) == 40
    assert all(run.info.artifact_uri.startswith(moved.as_uri()) for run in runs.values())
    assert len(local_client(moved).list_artifacts(runs["dose_010/seed0108"].info.run_id)) == 9

    before = (moved / "results/runs/demo/report.html").stat().st_mtime_ns
    (moved / "notebooks").mkdir()
    assert "40 already finished, 0 to do" in marketsim(moved / "notebooks", "run", "+design=demo")
    assert (moved / "results/runs/demo/report.html").stat().st_mtime_ns == before
    assert not list((moved / "notebooks").iterdir())


@pytest.mark.slow
def test_workers_do_not_matter_and_an_edit_runs_only_the_changed_cell(tmp_path):
    mine = design(tmp_path, DOSE + "seeds: 5\n")
    marketsim(tmp_path, "run", *mine, "ray.workers=1", "name=one")
    marketsim(tmp_path, "run", *mine, "ray.workers=2")
    assert_same_runs(study(tmp_path, "one"), first := study(tmp_path, "mine"))
    assert len({tuple(first.run("control", seed).ticks["mid"]) for seed in range(101, 106)}) == 5

    marketsim(tmp_path, "report", "mine", "--paper")
    table = tmp_path / "results/tables/mine/stylised_facts.csv"
    before, published = run_ids(first), table.read_text()
    design(tmp_path, DOSE.replace("0.25", "0.5") + "seeds: 5\n")
    printed = marketsim(tmp_path, "run", *mine, "seeds=2")
    assert "5 outdated runs were moved" in printed
    assert "The settings of the cell dose changed" in printed
    assert table.read_text() != published
    edited = study(tmp_path, "mine")
    assert {name for name, run_id in run_ids(edited).items() if run_id != before[name]} == {
        "dose/seed0101",
        "dose/seed0102",
    }
    assert edited.outcomes.groupby("cell")["llm_share"].agg(list).to_dict() == {"control": [0] * 5, "dose": [0.5] * 2}
    assert len(list((tmp_path / "results/outdated/mine").glob("*/dose/seed*/manifest.json"))) == 5
    assert tracked(local_client(tmp_path), "mine").keys() == run_ids(edited).keys()


@pytest.mark.slow
def test_failed_runs_are_named_and_the_same_command_does_only_those(tmp_path):
    write(tmp_path, "conf/fragile.py", FRAGILE_TRADER + KILLING_HOOK)
    types = "{noise: {share: 0.45}, fragile: {_target_: fragile.Fragile, share: 0.05, activity: 1}}"
    mine = design(tmp_path, f"{SMALL_MARKET}seeds: 12\npopulation: {{types: {types}}}\n")
    fault = tmp_path / "fault.txt"
    marketsim(tmp_path, "run", *mine, "name=clean", FAULT=str(fault))
    clean = study(tmp_path, "clean")
    fault.write_text(" ".join(f"{clean.run('default', seed).ticks['public_value'][50]:.4f}" for seed in (103, 108)))

    # All is killed as the worker is about to put seed 105 in place, so it is the next launch that names the two.
    killer = "import os, sys; from marketsim.cli import main; os.environ['KILL'] = str(os.getpid()); main(sys.argv[1:])"
    command = [sys.executable, "-c", killer, "run", *mine, "ray.workers=1"]
    killed = subprocess.run(
        command, env=environment(FAULT=str(fault)), start_new_session=True, capture_output=True, check=False
    )
    folder = tmp_path / "results/runs/mine/default"
    assert (killed.returncode, (folder / "seed0105").exists(), len(list(folder.glob(".partial*")))) == (-9, False, 1)

    printed = marketsim(tmp_path, "run", *mine, status=3, FAULT=str(fault))
    assert "RuntimeError: as planned" in printed
    assert "mine/default/seed0103, seed0108" in printed
    log = (tmp_path / re.search(r"results/logs/\S+", printed)[0]).read_text()
    assert re.search(r"seed0103 is unfinished.*\nTraceback(?s:.*)in wake(?s:.*)fragile.py\", line 9, in decide", log)

    fault.unlink()
    before = run_ids(study(tmp_path, "mine"))
    assert "10 already finished, 2 to do" in marketsim(tmp_path, "run", *mine, FAULT=str(fault))
    assert run_ids(study(tmp_path, "mine")).items() > before.items()
    assert_same_runs(study(tmp_path, "mine"), clean)
    assert not list(folder.glob(".partial*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["+design=smoke", "seeds=[1,1,2]"], "seed 1 is repeated"),
        (["+design=pilot_openai"], "needs OPENAI_API_KEY"),
        (["+design=smoke", "ray.address=127.0.0.1"], "host:port"),
    ],
)
def test_bad_input_gets_status_2_before_anything_is_written(tmp_path, arguments, cause):
    assert cause in marketsim(tmp_path, "run", *arguments, status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_sweep_and_a_ranking(tmp_path):
    mine = design(tmp_path, DOSE + "seeds: 2\ntargets: {orders: {low: 2500}}\n")
    marketsim(tmp_path, "run", *mine, "-m", "market.ticks=120,140")
    assert [len(study(tmp_path, f"mine-market.ticks_{n}").run("dose", 101).ticks) for n in (120, 140)] == [120, 140]
    ranking = (tmp_path / "results/calibration/mine-market.ticks_120.csv").read_text().splitlines()
    assert [line.split(",")[:3] for line in ranking] == [
        ["rank", "cell", "missed"],
        ["1", "control", "0"],
        ["2", "dose", "1"],
    ]


def test_budget_says_when_nothing_could_be_significant(tmp_path):
    family = "".join(f"  h{n}: {{outcome: acf1, weights: {{dose: {n}, control: -{n}}}}}\n" for n in range(1, 16))
    mine = design(tmp_path, f"{DOSE}seeds: 7\nhypotheses:\n{family}")
    printed = marketsim(tmp_path, "budget", *mine)
    assert (
        "smallest possible adjusted p is 0.234, so nothing could be significant at 0.05; 10 seeds would do" in printed
    )
    assert "optimistic" in printed
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_budget_takes_the_spread_from_a_pilot(demo_workspace):
    arguments = ["budget", "+design=demo", "--pilot", "demo", "--effect", "replacement=4", "--json"]
    budget = json.loads(marketsim(demo_workspace, *arguments))
    wide = study(demo_workspace, "demo").outcomes.pivot(index="seed", columns="cell", values="volatility_bp")
    found = budget["design_checks"][0]["sensitivities"][0]
    assert (budget["runs"], budget["runs_to_do"], budget["usd_expected"]) == (40, 0, 0)
    assert found["sd"] == pytest.approx((wide["dose_050"] - wide["control"]).std() * (7 / 3.822) ** 0.5, rel=1e-3)
    assert (found["seeds_needed"] > 8) == (found["detectable"] > 4)
    assert "no evidence about a model" in marketsim(demo_workspace, *arguments, "provider=openai", status=2)


def test_importing_and_help_load_no_heavy_library():
    code = (
        "import sys, marketsim, marketsim.cli\n"
        "print({'ray', 'mlflow', 'hydra', 'openai', 'anthropic', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_launch_with_nothing_to_do_loads_no_library_for_running_testing_or_drawing(demo_workspace, tmp_path):
    folder = shutil.copytree(demo_workspace, tmp_path / "copy", symlinks=True)
    marketsim(folder, "run", "+design=demo")
    printed = marketsim(folder, "run", "+design=demo", PYTHONPROFILEIMPORTTIME="1")
    loaded = set(re.findall(r"^import time:.*\| +(\w+)$", printed, re.MULTILINE))
    assert loaded & {"pandas", "ray", "scipy", "matplotlib"} == {"pandas"}
