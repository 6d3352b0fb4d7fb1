"""`marketsim fit` from end to end, on a short series that the market made itself."""

import json
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

import marketsim as api
from marketsim.data.lobster_writer import write_pair

from support.launching import marketsim, with_empty_mlflow_database
from support.market import config_with
from support.mlflow_server import course, local_client, tracked
from support.paid import Running

pytestmark = pytest.mark.slow

FIT = ["own.csv", "--name", "own", "--seeds", "12", "--trials", "5"]
BASELINE, SEARCH = Path("conf/baseline/own.yaml"), Path("results/fits/own")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The folder of a fit that was never interrupted, and what it printed."""
    folder = tmp_path_factory.mktemp("fitted")
    api.simulate(config_with(), 9001).ticks[["mid"]][99:].to_csv(folder / "own.csv", index=False)
    with_empty_mlflow_database(folder)
    return folder, marketsim(folder, "fit", *FIT)


@pytest.fixture
def copy(fitted, tmp_path):
    shutil.copytree(fitted[0], tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_it_recovers_the_moments_of_its_own_series(fitted):
    folder, printed = fitted
    assert pd.read_csv(folder / SEARCH / "moments.csv")["inside"].tolist() == [True] * 5
    assert pd.read_csv(folder / SEARCH / "trials.csv")["distance"].iloc[0] > 2  # So the search had work to do.
    assert all(words in printed for words in ("Trial 2 of at most 5", "Every moment is inside", "do not pin down"))


def test_the_baseline_gives_the_runs_that_were_judged(fitted):
    config = api.load_config("baseline=own", config_dir=fitted[0] / "conf")
    judged = pd.read_csv(fitted[0] / SEARCH / "fresh_runs.csv", index_col="seed").loc[101]
    outcomes = api.simulate(config, 101).outcomes
    assert judged.to_dict() == pytest.approx({name: float(outcomes[name]) for name in judged.index}, rel=1e-12)
    assert config.run.market.ticks - config.run.market.warmup == 500


def test_a_design_with_llm_traders_runs_on_it_and_compare_knows_the_series(copy, command):
    marketsim(copy, "run", "+design=smoke", "baseline=own", "--config-dir", "conf", "name=mine")
    assert api.load_study("mine").outcomes["llm_valid_rate"].max() > 0.8
    assert (copy / "results/calibration/mine.csv").exists()
    printed = command("compare", "own.csv", "--study", "mine")
    assert all(words in printed for words in ("fitted to this series", "its 95% interval", "a shorter sample"))
    assert "different time scales" in command("compare", "own.csv", "--study", "mine", "--start", "100")


def test_the_search_is_in_mlflow_once_however_often_the_command_is_given(copy, command):
    before = (copy / SEARCH / "runs.jsonl").read_bytes()
    assert "Every moment is inside" in command("fit", *FIT)
    assert (copy / SEARCH / "runs.jsonl").read_bytes() == before
    client, trials = local_client(copy), pd.read_csv(copy / SEARCH / "trials.csv")
    (fit,) = tracked(client, "fit of own", "fit").values()
    assert len(tracked(client, "fit of own", "trial")) == len(trials)
    assert [value for _, value in course(client, fit, "trial_distance")] == pytest.approx(trials["distance"].tolist())
    assert fit.data.metrics["low/acf1"] < fit.data.metrics["fit/acf1"] < fit.data.metrics["high/acf1"]
    assert Path(client.download_artifacts(fit.info.run_id, "own.yaml")).read_text() == (copy / BASELINE).read_text()


def test_a_failure_of_mlflow_loses_no_fit(copy, command):
    shutil.rmtree(copy / "mlruns")
    (copy / "mlruns").write_text("in the way")
    (copy / BASELINE).unlink()
    assert "The fit is saved, but MLflow failed" in command("fit", *FIT)
    assert (copy / BASELINE).exists()


def test_another_task_needs_restart_which_still_spares_an_edited_baseline(copy, command):
    before = (copy / BASELINE).read_text()
    assert "begun with another series" in command("fit", *FIT, "--start", "100", status=2)
    assert "begun with --trials 5" in command("fit", *FIT, "--trials", "6", status=2)
    (copy / BASELINE).write_text(before + "alpha: 0.1\n")
    assert "was edited" in command("fit", *FIT, "--restart", status=2)
    assert (copy / BASELINE).read_text() == before + "alpha: 0.1\n"


def test_after_ctrl_c_and_a_kill_it_ends_with_the_same_result(fitted, tmp_path):
    shutil.copy(fitted[0] / "own.csv", tmp_path)
    runs = tmp_path / SEARCH / "runs.jsonl"
    for saved, ending, status in ((20, signal.SIGINT, 3), (150, signal.SIGKILL, -signal.SIGKILL)):
        with Running(tmp_path, *FIT, verb="fit") as fitting:
            fitting.until(lambda saved=saved: runs.exists() and runs.read_text().count("\n") > saved)
            fitting.descendants()
            fitting.driver.send_signal(ending)
            assert ("the same command goes on" in fitting.output(status)) == (status == 3)
    assert not (tmp_path / BASELINE).exists()
    assert "runs are saved from before" in marketsim(tmp_path, "fit", *FIT, "ray.workers=1")
    for file in (BASELINE, SEARCH / "moments.csv", SEARCH / "parameters.csv", SEARCH / "trials.csv"):
        assert (tmp_path / file).read_text() == (fitted[0] / file).read_text()
    assert runs.read_text().count("\n") <= (fitted[0] / SEARCH / "runs.jsonl").read_text().count("\n") + 2


def test_a_lobster_pair_is_fitted_on_its_spread_too_and_restart_replaces_the_earlier_fit(copy):
    run = api.simulate(config_with("market.ticks=400", "market.interest_per_tick=0"), 9002)
    pair = write_pair(run.events, copy, "SIM", price_step=0.01, asset=0, levels=1)
    options = ["--interval", "1", "--skip", "100", "--restart", "--json"]
    printed = marketsim(copy, "fit", pair.book, *FIT[1:], *options)
    report = json.loads(printed[printed.index("{") :])
    spread = report["moments"]["quoted_spread_bp"]
    assert spread["data"] == pytest.approx(run.outcomes["quoted_spread_bp"])
    assert spread["low"] < spread["fit"] < spread["high"]
    assert api.load_config("baseline=own", config_dir="conf").run.market.ticks == 400
    (fit,) = tracked(local_client(copy), "fit of own", "fit").values()
    assert fit.data.params["file"] == pair.book.name
