"""`output.frames=false`: a study keeps its outcomes and digests, and gives everything that it would with frames."""

import json
import pickle
import shutil
import zipfile

import pandas as pd
import pytest
from filelock import FileLock

import marketsim as api
from marketsim.experiments.tracking import tracked_study
from marketsim.store.unsaved_frames import digest_difference, frame_digests

from support import releases
from support.launching import SMALL_MARKET, assert_same_frames, design, marketsim, study, write
from support.mlflow_server import local_client, tracked
from support.releases import contents, later_release

OWN_CODE = """
import marketsim

class Saver(marketsim.Trader):
    def decide(self, market):
        return [marketsim.market_order(marketsim.BUY, 1)] if self.random.chance(0.1) else []

def largest_trade(frames, config):
    return frames.trades["lots"].max()
"""
DESIGN = f"""{SMALL_MARKET}
seeds: 3
population: {{types: {{noise: {{share: 0.48}}, saver: {{_target_: own.Saver, share: 0.02}}}}}}
cells:
  control: {{}}
  dose: {{llm: {{share: 0.25}}, versus: rule}}
  rule: {{llm: {{share: 0.25, policy: original}}}}
"""
MINE = ["run", "+design=mine", "--config-dir", "conf"]
BARE = [*MINE, "name=bare", "output.frames=false"]


@pytest.fixture
def project(shared_folder, tmp_path, monkeypatch):
    """The same design has been launched as `mine`, with frames, and as `bare`, without."""
    folder = shared_folder / "without_frames"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "results/runs/bare/report.html").exists():
            write(folder, "conf/own.py", OWN_CODE)
            design(folder, DESIGN)
            marketsim(folder, *MINE)
            marketsim(folder, *BARE)
    monkeypatch.chdir(copy := shutil.copytree(folder, tmp_path / "project"))
    return copy


def test_it_saves_no_frame_and_has_the_same_tables_and_figures(project):
    bare, whole = study(project, "bare"), study(project, "mine")
    assert {file.name for file in bare.path.glob("*/seed*/*")} == {"config.yaml", "manifest.json", "outcomes.json"}
    pd.testing.assert_frame_equal(bare.outcomes, whole.outcomes, check_exact=True)
    pd.testing.assert_frame_equal(bare.effects, whole.effects, check_exact=True)
    assert bare.outcomes.groupby("cell")["twin_excess_return"].count().to_dict() == {"control": 0, "dose": 3, "rule": 3}
    figures = [(one.path / "report.html").read_text("utf-8").count("<svg") for one in (bare, whole)]
    assert figures[0] == figures[1] > 5


def test_frames_are_rebuilt_with_the_saved_code_even_in_a_copy_of_the_run(project):
    (project / "conf/own.py").write_text("raise RuntimeError")
    run, saved = api.load_study("bare").run("dose", 102), api.load_study("mine").run("dose", 102)
    assert_same_frames(pickle.loads(pickle.dumps(run)), saved)
    pd.testing.assert_frame_equal(run.book(100), saved.book(100))
    slot = saved.decisions["slot"][0]
    pd.testing.assert_frame_equal(run.transcript(slot), saved.transcript(slot))


def test_frames_that_lack_their_digests_are_never_given_out(project, command):
    path = project / "results/runs/bare/dose/seed0101/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["frame_digests"]["trades"]["price"] = "0" * 16
    path.write_text(json.dumps(manifest))
    run = api.load_study("bare").run("dose", 101)
    assert run.outcomes["trades"] > 0
    with pytest.raises(api.InputError, match=r"cannot be rebuilt \(trades, column price"):
        run.ticks  # noqa: B018
    assert "dose/seed0101" in command("verify", "bare", status=1)


def test_a_digest_follows_the_values_and_not_their_layout():
    frame = pd.DataFrame({"lots": [1, 2], "price": [0.5, float("nan")], "side": ["buy", None]})
    saved = frame_digests({"trades": frame})
    alike = frame.astype({"lots": "int8", "side": "category"}).assign(price=[0.5, -float("nan")], added=0)
    assert digest_difference(saved, {"trades": alike}) is None
    for column, values in {"lots": [2, 1], "price": [0.5, 0], "side": [None, "buy"]}.items():
        assert f"column {column}" in digest_difference(saved, {"trades": frame.assign(**{column: values})})


def test_a_saved_run_stays_as_it_is_whatever_a_later_launch_says(project, command):
    before = contents(project / "results/runs", left_out=["design.json"])
    assert "0 to do" in command(*MINE, "name=bare")
    assert "0 to do" in command(*MINE, "output.frames=false")
    assert contents(project / "results/runs", left_out=["design.json"]) == before


def test_a_new_outcome_and_another_control_are_measured_on_rebuilt_frames(project, command):
    design(project, DESIGN.replace(", versus: rule", "") + "outcomes: {largest: {_target_: own.largest_trade}}\n")
    before = study(project, "bare").outcomes
    assert "outcomes of 9 runs were recomputed" in command(*BARE)
    command(*MINE)
    after = study(project, "bare").outcomes
    pd.testing.assert_frame_equal(after, study(project, "mine").outcomes, check_exact=True)
    assert after["largest"].gt(0).all()
    assert (after["twin_excess_return"] != before["twin_excess_return"])[after["cell"] == "dose"].all()


def test_mlflow_has_the_first_runs_and_the_means_of_all(project, command, monkeypatch):
    assert len(tracked(local_client(project), "bare")) == 9
    shutil.rmtree(project / "mlruns/artifacts")
    monkeypatch.setattr(tracked_study, "MOST_ENTRIES", 3)
    command("track")
    client = local_client(project)
    assert set(tracked(client, "bare")) == {"control/seed0101", "dose/seed0101", "rule/seed0101"}
    assert len(tracked(client, "mine")) == 9
    cells = client.search_runs([client.get_experiment_by_name("bare").experiment_id], "params.row_type = 'cell'")
    assert [cell.data.metrics["seeds"] for cell in cells] == [3, 3, 3]


@pytest.mark.slow
def test_it_is_verified_exported_and_rebuilt(project, command, tmp_path):
    assert "all 9 runs match" in command("verify", "bare")
    tables = []
    for name in ("mine", "bare"):
        command("export", name)
        package = zipfile.ZipFile(project / f"results/exports/{name}.zip")
        tables.append({path: package.read(path) for path in package.namelist() if path.startswith("data/")})
    assert tables[0] == tables[1]
    package.extractall(tmp_path / "package")
    assert "are those of the package" in marketsim(tmp_path / "package", "rebuild", ".")


@pytest.mark.slow
def test_a_later_release_keeps_the_runs_that_it_reproduces_and_names_the_others(project, tmp_path):
    neutral = later_release(tmp_path / "neutral", releases.NEW_SETTINGS, releases.NEW_OUTCOME)
    assert "9 runs of another marketsim, which this one replays identically" in marketsim(project, *BARE, **neutral)
    assert set(study(project, "bare").outcomes["slots"]) == {100}

    other = later_release(tmp_path / "other", releases.NEW_SETTINGS, releases.OTHER_FRAMES)
    assert "the version that made it" in marketsim(project, "verify", "bare", status=2, **other)
    marketsim(project, "report", "bare", **other)
    assert "9 outdated runs" in marketsim(project, *BARE, **other)


@pytest.mark.slow
def test_runs_that_call_a_model_keep_their_frames(tmp_path):
    write(tmp_path, "conf/own.py", "def answer(system, user, schema):\n    return '{}'\n")
    text = "provider: {_target_: own.answer, model: own, prices: {input: 0, output: 0}}\ngateway: {min_valid_rate: 0}\n"
    mine = design(tmp_path, SMALL_MARKET + text + "cells: {control: {}, dose: {llm: {share: 0.02}}}\n")
    marketsim(tmp_path, "run", *mine, "output.frames=false")
    assert [path.parts[-3] for path in study(tmp_path, "mine").path.glob("*/*/ticks.parquet")] == ["dose"]
