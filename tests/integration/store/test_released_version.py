"""Version 0.1.0 and this one share a `results/`: one cache, one ledger and one ceiling."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from mlflow import MlflowClient

import marketsim as api

from support.launching import COMMAND, environment, marketsim, study
from support.manual import steps
from support.mlflow_server import course, free_port, local_client, serving, tracked
from support.paid import paid_design, spent_usd
from support.paths import ROOT
from support.releases import contents
from support.servers import KEYS, Act, ModelServer, Tokens
from support.studies import load

pytestmark = pytest.mark.slow
RELEASED = "fd1a7ae"
CELLS = "seeds: 1\ncells: {control: {}, dose: {llm: {share: 0.04}}}\n"  # 20 calls a seed.
CONFIRMATORY = """
seeds: 6
cells: {control: {}, dose: {llm: {share: 0.04}}}
hypotheses: {efficiency: {outcome: tracking_error, weights: {dose: 1, control: -1}}}
"""
USD_A_SEED = 20 * (500 * 0.1 + 500 * 0.5) / 10**6


@pytest.fixture(scope="module")
def released(shared_folder):
    """The variables under which the command runs that commit, which pip installs from git."""
    if subprocess.run(["git", "cat-file", "-e", RELEASED], cwd=ROOT, capture_output=True, check=False).returncode:
        pytest.skip(f"needs a clone that has commit {RELEASED}")
    folder = shared_folder / "released"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
            # Without a compiler the core runs from its source, which gives the same bytes and saves a minute.
            subprocess.run([*pip, f"git+{ROOT.as_uri()}@{RELEASED}"], env=environment(CC="false"), check=True)
    return {"PYTHONPATH": str(folder), **KEYS}


def test_a_paid_study_of_the_released_version_opens_whole_and_keeps_its_figures(released, tmp_path, command):
    with ModelServer() as server:
        arguments = paid_design(tmp_path, server, CONFIRMATORY)
        marketsim(tmp_path, "run", *arguments, **released)
        marketsim(tmp_path, "library", "build", "mine", **released)
        folder, sent = tmp_path / "results/runs/mine", len(server.requests)
        before, effects = contents(folder, left_out=["report.html"]), pd.read_parquet(folder / "effects.parquet")
        made_by = f"the version that made it: marketsim 0.1.0 at commit {RELEASED}"

        for narrowed in ([], ["only=[control]", "seeds=7"]):
            assert f"use {made_by}" in marketsim(tmp_path, "run", *arguments, *narrowed, status=3, **KEYS)
        assert f"install {made_by}" in command("verify", "mine", status=2)
        assert made_by in command("export", "mine", status=2)
        marketsim(tmp_path, "export", "mine", **released)
        assert f"use {made_by}" in marketsim(tmp_path, "run", *arguments, "--yes", status=2, **KEYS)

        saved = api.load_study("mine")
        pd.testing.assert_frame_equal(saved.effects, effects)
        assert (effects["status"][0], saved.plan.deviations) == ("confirmatory", [])
        assert [len(saved.run(run.cell, run.seed).ticks) for run in saved.folder.runs()] == [120] * 12
        command("report", "mine", "--paper")
        report = (folder / "report.html").read_text("utf-8")
        assert all(f"{words} [old]" in report for words in ("tracking error", "volatility", "crashes"))
        assert not any(f"{words} [old]" in report for words in ("volume", "halts"))

        older = (client := local_client(tmp_path)).search_runs(["1"], "params.cell = 'dose' and params.seed = '101'")
        client.set_tag(older[0].info.run_id, "verdict", "odd")
        with serving([*COMMAND, "ui"], tmp_path, free_port()) as uri:
            client = MlflowClient(uri)
            runs = tracked(client, "mine")
            assert [len(tracked(client, "mine", rows)) for rows in ("run", "cell", "report")] == [12, 2, 1]
            assert runs["dose/seed0101"].data.tags["verdict"] == "odd"
            assert len(course(client, runs["dose/seed0101"], "price")) == 6
        shutil.rmtree(tmp_path / "mlruns/artifacts")
        assert "all 12 runs of mine" in command("track")
        stats = json.loads(command("cache", "stats", "--json"))
        assert (stats["answers"], stats["usd_spent"]) == (sent, server.bill_usd)
        library = api.load_config("provider=library", "llm.share=0.1", "market.ticks=120")
        assert api.simulate(library, 1).outcomes["llm_valid_rate"] == 1
        zipfile.ZipFile(tmp_path / "results/exports/mine.zip").extractall(tmp_path / "package")
        assert f"installs {made_by}" in marketsim(tmp_path / "package", "rebuild", ".", status=2)

        assert contents(folder, left_out=["report.html", "sealed.json"]) == before
        assert len(server.requests) == sent


def test_the_released_version_continues_its_study_under_the_same_ceiling(released, tmp_path):
    def script(seen):
        summary = [{"text": "Let me see."}]
        return Act(tokens=Tokens(500, output=500), edit=lambda reply: reply["output"][0].update(summary=summary))

    with ModelServer(script) as server:
        arguments = paid_design(tmp_path, server, CELLS)
        marketsim(tmp_path, "run", *arguments, **released)
        marketsim(tmp_path, "run", *arguments, "name=new", **KEYS)
        stats = json.loads(marketsim(tmp_path, "cache", "stats", "--json", **released))
        assert (stats["answers"], stats["usd_spent"]) == (40, pytest.approx(2 * USD_A_SEED))

        # The ceiling leaves room for one more seed only if the old version counts what the new one spent.
        ceiling = f"gateway.ceiling_usd={3.5 * USD_A_SEED}"
        assert "2 of 3 seeds" in marketsim(tmp_path, "run", *arguments, "seeds=3", ceiling, status=3, **released)
    assert spent_usd(tmp_path) == server.bill_usd == pytest.approx(3 * USD_A_SEED)
    assert "all 5 runs match" in marketsim(tmp_path, "verify", "mine", **released)
    assert study(tmp_path, "mine").run("dose", 102).manifest["packages"]["marketsim"] == "0.1.0"


@pytest.mark.usefixtures("released")
def test_the_released_manual_and_examples_still_work(tmp_path):
    """test_docs.py and test_examples.py run all that is unchanged since. What differs is run here."""
    folder, changed = tmp_path / "released", []
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    for page in [folder / "README.md", *folder.glob("docs/*.md")]:
        now = set(steps(ROOT / page.relative_to(folder)))
        changed += [(path, text) for path, text in steps(page) if (path, text) not in now]
    for example in (path for path in (folder / "examples").rglob("*.*") if path.suffix != ".md"):
        assert example.read_bytes() == (ROOT / example.relative_to(folder)).read_bytes()
    assert changed
    for path, text in changed:
        if path == "sh":
            variables = environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
            done = subprocess.run(["sh", "-ec", text], env=variables, capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{text}\n{done.stdout}{done.stderr}"
            continue
        assert path.startswith("conf/design/"), text
        config = load(text, "provider=mock", name=Path(path).stem)
        assert all(api.simulate(config, 1, cell).outcomes["trades"] for cell in config.cells)
