import json
import runpy
import shutil

import matplotlib
import pytest

import marketsim

from support import launching
from support.paths import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture(autouse=True)
def _copied(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("__pycache__"))


def runs(design):
    config = marketsim.load_config(f"+design={design}", config_dir="examples")
    return [marketsim.simulate(config, 101, cell) for cell in config.cells]


@pytest.mark.slow
def test_the_trader_runs_on_two_workers_and_appears_in_the_report(tmp_path):
    launching.marketsim(tmp_path, "run", "+design=own_trader", "--config-dir", "examples", "ray.workers=2", "seeds=2")
    study = launching.study(tmp_path, "own_trader")
    agents = study.run("with_breakout", 101).agents
    assert (agents.loc[agents["policy"] == "breakout", "volume"] > 0).tolist() == [True] * 10
    report = (study.path / "report.html").read_text("utf-8")
    assert "with_breakout" in report
    assert "breakout" in report.replace("with_breakout", "")


def test_the_shock_sells_and_lowers_the_price():
    control, sale = runs("own_shock")
    assert sale.ticks[:100].equals(control.ticks[:100])
    assert sale.trades.loc[sale.trades["seller"] < 0, "tick"].agg(["min", "max"]).tolist() == [100, 139]
    assert sale.ticks["mid"][110:140].mean() < control.ticks["mid"][110:140].mean()
    assert sale.outcomes["max_drawdown"] > 1.5 * control.outcomes["max_drawdown"]


def test_the_outcome_is_measured_with_its_options():
    for run in runs("own_outcome"):
        lots = run.trades.query("tick >= 40")["lots"]
        assert 0 < run.outcomes["large_trade_share"] == sum(n for n in lots if n >= 15) / sum(lots)


def test_the_provider_answers():
    _, scripted = runs("own_provider")
    assert scripted.outcomes["llm_valid_rate"] > 0.9
    assert set(zip(scripted.decisions["model"], scripted.decisions["quantity"], strict=True)) == {("scripted", 10)}


def test_the_gym_script_runs(capsys):
    runpy.run_path("examples/learner.py")
    held, traded = (line.rpartition(" ")[2] for line in capsys.readouterr().out.splitlines())
    assert held != traded


@pytest.mark.slow
def test_the_notebook_stores_no_output_and_reaches_an_effect():
    matplotlib.use("agg")
    code = [
        cell for cell in json.loads((EXAMPLES / "effect.ipynb").read_bytes())["cells"] if cell["cell_type"] == "code"
    ]
    assert [(cell["outputs"], cell["execution_count"]) for cell in code] == [([], None)] * len(code)
    names = {}
    for cell in code:
        exec("".join(cell["source"]), names)
    assert names["effect"]["pairs"] == 6
    assert names["effect"]["ci_low"] < names["effect"]["estimate"] < names["effect"]["ci_high"]


@pytest.mark.slow
@pytest.mark.parametrize("design", sorted(path.stem for path in EXAMPLES.glob("design/*.yaml")))
def test_each_design_launches_and_verifies(design, tmp_path):
    launching.marketsim(tmp_path, "run", f"+design={design}", "--config-dir", "examples")
    shutil.rmtree(tmp_path / "examples")
    assert "match their digests" in launching.marketsim(tmp_path, "verify", design)
