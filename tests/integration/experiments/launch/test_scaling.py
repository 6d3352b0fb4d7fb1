"""What spares the driver: the index of a study's runs, the workers' own writing, and replays on every core."""

import os
import pickle
import shutil
import time

import pandas as pd
import pytest

import marketsim as api
from marketsim.analysis.library import build_library
from marketsim.experiments.launch.outcomes_table import outcomes_table
from marketsim.experiments.launch.pairing import pair_the_rest
from marketsim.experiments.launch.saving import written
from marketsim.experiments.launch.study_files import refresh_outcomes
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.launch.worker import Setting, run_batch
from marketsim.experiments.planning import plan_work, processes
from marketsim.store import RunFolder, Workspace, libraries

from support.launching import SMALL_MARKET, study, write
from support.studies import load

DEMO = ("+design=demo", "output.events=true")


@pytest.fixture
def demo(demo_workspace, tmp_path):
    shutil.copytree(demo_workspace / "results", tmp_path / "results")
    return study(tmp_path, "demo")


def planned(*overrides):
    return plan_work([api.load_config(*overrides)], Workspace.find()).studies[0]


def test_planning_opens_no_run_that_the_index_knows(demo, monkeypatch):
    opened, read = set(), RunFolder.manifest
    monkeypatch.setattr(RunFolder, "manifest", lambda run: opened.add(run.name) or read(run))
    os.utime(demo.path / "control/seed0102/ticks.parquet")
    work = planned(*DEMO)
    assert (len(work.current), work.jobs, opened) == (40, [], {"control/seed0102"})


@pytest.mark.parametrize("harm", ["deleted", "cut", "flipped"])
def test_without_a_whole_index_the_runs_are_read_and_give_the_same_table(demo, tmp_path, command, harm):
    index = tmp_path / "results/index/demo.parquet"
    content = bytearray(index.read_bytes())
    index.unlink()
    content[len(content) // 3] ^= 1
    if harm != "deleted":
        index.write_bytes(content[:1000] if harm == "cut" else content)
    work = planned(*DEMO)
    pair_the_rest(work.config, work.folder, work.current)
    pd.testing.assert_frame_equal(outcomes_table(work.config, work.current), demo.outcomes, check_exact=True)
    assert not work.saved.indexed
    assert "0 to do" in command("run", *DEMO)
    assert len(planned(*DEMO).saved.indexed) == 40


def test_damage_that_leaves_the_size_and_time_is_redone_once_anything_has_read_the_run(demo):
    path = demo.path / "control/seed0103/trades.parquet"
    stat = path.stat()
    path.write_bytes(bytes(stat.st_size))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(api.InputError, match="launch the study again"):
        demo.run("control", 103)
    assert [job.name for job in planned(*DEMO).jobs] == ["demo/control/seed0103"]


def batch_results(work, log_file):
    """As a worker gives them. It has no gateway."""
    workspace = work.folder.workspace
    setting = Setting(workspace, UserCode.of([work.config], workspace, shared_disk=True), log_file)
    return [result for results in run_batch(pickle.dumps(work.jobs), None, setting) for result in results]


def test_a_worker_answers_the_mock_and_writes_its_runs_if_it_has_the_drivers_disk(tmp_path):
    work = planned("+design=smoke")
    elsewhere = batch_results(work, tmp_path / "launch.log")
    assert all("manifest.json" in result.files for result in elsewhere)
    assert not work.folder.runs()

    (tmp_path / "launch.log").touch()
    here = batch_results(work, tmp_path / "launch.log")
    assert [result.files for result in here] == [None, None]
    assert [run.signature() for run in work.folder.runs()] == [result.summary.signature for result in here]
    assert here[1].summary.valid_rate > 0.9

    job = work.jobs[1]  # It is made a second time, as after the death of a worker that had written it.
    assert written(elsewhere[1], job, work.folder.run(job.cell, job.seed)).summary.run_id == here[1].summary.run_id


@pytest.mark.skipif(processes.usable_cores() < 2, reason="it needs two cores")
def test_a_long_wait_is_handed_to_other_processes_and_a_short_one_is_not(monkeypatch):
    pools, pool = [], processes._pool
    monkeypatch.setattr(processes, "_pool", lambda cores: pools.append(cores) or pool(cores))
    assert (list(processes.mapped(abs, range(-99, 0))), pools) == (list(range(99, 0, -1)), [])
    assert list(processes.mapped(time.sleep, [0.6, *[0] * 20])) == [None] * 21
    assert len(pools) == 1


@pytest.mark.slow
@pytest.mark.skipif(processes.usable_cores() < 2, reason="it needs two cores")
def test_an_added_outcome_can_read_its_data_file_in_those_processes(tmp_path, monkeypatch):
    write(tmp_path, "level.txt", "7")
    write(tmp_path, "own.py", "from marketsim import *\ndef level(*_): return int(data_file('level.txt').read_text())")
    design = f"{SMALL_MARKET}seeds: 3\ndata_files: [level.txt]\noutcomes:\n  first: {{_target_: own.level}}\n"
    batch_results(plan_work([load(design)], Workspace.find()).studies[0], write(tmp_path, "launch.log", ""))
    (work,) = plan_work([load(design + "  added: {_target_: own.level}\n")], Workspace.find()).studies
    monkeypatch.setattr(processes, "_TRIAL_S", 0)
    monkeypatch.setattr(processes, "_WORTH_PROCESSES_FROM_S", 0)
    assert refresh_outcomes(work) == 3
    assert [run.outcomes()["added"] for run in work.folder.runs()] == [7, 7, 7]


def test_a_library_reaches_a_worker_that_lacks_the_drivers_disk(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "_received", {})
    build_library(demo, cells=["dose_010"])
    work = planned("+design=smoke", "provider=library")
    code = UserCode.of([work.config], work.folder.workspace, shared_disk=False)
    setting = Setting(Workspace(tmp_path / "elsewhere"), code, tmp_path / "elsewhere/launch.log")
    results = [result for results in run_batch(pickle.dumps(work.jobs), None, setting) for result in results]
    assert [result.summary.traits.providers for result in results] == [(), ("library", "mock")]
