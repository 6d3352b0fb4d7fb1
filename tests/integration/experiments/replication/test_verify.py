import hashlib
import json
import shutil

import pandas as pd
import pytest

from support.launching import assert_conserved, marketsim, study


@pytest.fixture
def small(demo_workspace, tmp_path):
    """Two of the demo's runs, which is enough for every difference that a run can show."""
    shutil.copytree(demo_workspace / "results", tmp_path / "results")
    for run in study(tmp_path, "demo").folder.runs():
        if run.name not in ("control/seed0101", "dose_025/seed0102"):
            shutil.rmtree(run.path)
    return tmp_path


def change_a_price(run, *, cover_up):
    trades = pd.read_parquet(run / "trades.parquet")
    trades.loc[17, "price"] += 0.01
    (run / "trades.parquet").unlink()  # MLflow's artefact is a link to the same file.
    trades.to_parquet(run / "trades.parquet")
    if cover_up:
        manifest = json.loads((run / "manifest.json").read_text())
        manifest["files"]["trades.parquet"] = hashlib.sha256((run / "trades.parquet").read_bytes()).hexdigest()
        (run / "manifest.json").write_text(json.dumps(manifest))


def test_a_changed_price_is_found_whether_or_not_its_digest_was_updated(small):
    change_a_price(small / "results/runs/demo/control/seed0101", cover_up=False)
    change_a_price(small / "results/runs/demo/dose_025/seed0102", cover_up=True)
    printed = marketsim(small, "verify", "demo", status=1)
    assert (
        "control/seed0101: trades.parquet does not have the SHA-256 in its manifest; trades.parquet, row 17" in printed
    )
    assert "dose_025/seed0102: trades.parquet, row 17, column price" in printed


def test_a_missing_run_is_found(small):
    assert "control/seed0102: it is in outcomes.parquet, and its folder is missing" in marketsim(
        small, "verify", "demo", status=1
    )


@pytest.mark.slow
def test_all_480_classical_runs_verify_until_one_price_is_changed(tmp_path):
    name = "classical_confirmatory"
    marketsim(tmp_path, "run", f"+design={name}")
    saved = study(tmp_path, name)
    assert len(saved.folder.runs()) == 480
    for run in saved.folder.runs():
        assert_conserved(saved.run(run.cell, run.seed))
    assert "all 480 runs match" in marketsim(tmp_path, "verify", name)
    change_a_price(saved.folder.run("auction", 117).path, cover_up=True)
    assert "auction/seed0117: trades.parquet, row 17, column price" in marketsim(tmp_path, "verify", name, status=1)


@pytest.mark.slow
def test_a_changed_table_is_found(demo_workspace, tmp_path):
    shutil.copytree(demo_workspace / "results", tmp_path / "results")
    saved = study(tmp_path, "demo")
    saved.effects.assign(p=saved.effects["p"] / 2).to_parquet(saved.path / "effects.parquet")
    assert "demo/effects.parquet: row 0, column p" in marketsim(tmp_path, "verify", "demo", status=1)
