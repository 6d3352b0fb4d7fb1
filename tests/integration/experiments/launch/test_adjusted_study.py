"""One small paid study with free twins, from its first launch to its rebuilt export."""

import json
import re
import shutil
import signal
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest

from marketsim.analysis.report import Results
from marketsim.experiments.tracking.summary import summary_entries
from marketsim.store.twins import read_twins
from marketsim.viewer.seed_effects import seed_effects
from marketsim.viewer.selection import Selection

from support import releases
from support.launching import design, marketsim, study, write
from support.paid import Running, paid_design
from support.servers import KEYS, ModelServer
from support.viewing import viewing

pytestmark = pytest.mark.slow

DESIGN = """
seeds: 6
adjust: true
twins: {redraws: 2, free_seeds: 8, fitting_seeds: 40}
llm: {share: 0.1, every: 40}
shocks: [{kind: value, tick: 70, size: 0.05}]
outcomes: {last_price: {_target_: own.last_price}}
cells:
  control: {llm: {share: 0}}
  original: {llm: {policy: original}}
  model: {versus: original}
hypotheses:
  level: {outcome: last_price, weights: {model: 1}}
  validity: {outcome: llm_valid_rate, weights: {model: 1}}
  free: {outcome: volatility_bp, weights: {original: 1, control: -1}}
"""
EXTENSION = """
extends: mine
adjust: true
twins: {redraws: 2, free_seeds: 8, fitting_seeds: 40}
cells:
  mixed: {llm: {cohorts: {real: {count: 4}, fake: {count: 6, every: 20, provider: mock}}}}
  ruled: {llm: {cohorts: {real: {count: 4}, fake: {count: 6, every: 20, provider: mock}}, policy: value_rule}}
hypotheses:
  inherited: {outcome: last_price, weights: {model: 1}}
  roster: {outcome: last_price, weights: {mixed: 1}}
"""


@pytest.fixture(scope="module")
def bought(tmp_path_factory):
    """Its first launch is killed once the coefficients are frozen."""
    folder = tmp_path_factory.mktemp("adjusted")
    write(folder, "own.py", "def last_price(frames, config):\n    return frames.ticks['mid'].iloc[-1]\n")
    plan = folder / "results/runs/mine/plan.json"
    with ModelServer() as server:
        arguments = paid_design(folder, server, DESIGN)
        with Running(folder, *arguments) as running:
            running.until(lambda: plan.exists() and json.loads(plan.read_bytes())["adjustment"])
            running.kill("driver")
        frozen, asked_before = plan.read_bytes(), len(server.requests)
        printed = marketsim(folder, "run", *arguments, **KEYS)
        assert (asked_before, plan.read_bytes()) == (0, frozen)
        yield SimpleNamespace(folder=folder, arguments=arguments, printed=printed, server=server)


@pytest.fixture
def copy(bought, tmp_path):
    return shutil.copytree(bought.folder, tmp_path / "copy")


def planned_rows(folder):
    return study(folder, "mine").effects.query("status == 'confirmatory'").set_index("hypothesis")


def test_both_results_are_shown_everywhere(bought):
    rows, saved = planned_rows(bought.folder), study(bought.folder, "mine")
    level = rows.loc["level"]
    assert level["adjustment"] == "twins"
    assert level["ci_high"] - level["ci_low"] < 0.7 * (level["unadjusted_ci_high"] - level["unadjusted_ci_low"])
    assert rows.loc["validity", "adjustment"].startswith("none: ")
    assert pd.isna(rows.loc["free", "adjustment"])
    assert re.search(r"without twins +\+\d", bought.printed)
    assert "validity: not adjusted by twins, since" in bought.printed
    report = (saved.path / "report.html").read_text("utf-8")
    assert all(words in report for words in ("level, without twins", "without them it is", "Coefficients of the free"))
    assert "the adjusted mean in model was" in report

    (entry,) = (one for one in summary_entries(saved, {}) if one.key == "hypothesis level")
    assert entry.metrics["unadjusted_ci_low"] == level["unadjusted_ci_low"]
    seeds = seed_effects(Results(saved), saved.outcomes, saved.effects, Selection.of({"hypothesis": "level"})).seeds
    assert seeds[["difference", "unadjusted"]].mean().tolist() == pytest.approx(
        [level["estimate"], level["unadjusted_estimate"]]
    )
    with viewing(bought.folder) as site:
        for page in ("/study/mine/", "/study/mine/effect?hypothesis=level"):
            assert "the same without twins" in site.text(page)


def test_damaged_twins_are_named_and_made_again_by_a_later_release_with_further_seeds(bought, copy, tmp_path):
    path, before = copy / "results/runs/mine/twins.json", planned_rows(copy)
    path.write_text(re.sub(r'("on_seed": \[\s+)', r"\g<1>1", path.read_text(), count=1))
    assert "twins.json: it is damaged" in marketsim(copy, "export", "mine", status=2)
    later = releases.later_release(tmp_path / "release", releases.NEW_SETTINGS)
    marketsim(copy, "run", *bought.arguments, "seeds=7", "only=model", "adjust=false", **KEYS, **later)
    pd.testing.assert_frame_equal(planned_rows(copy), before)
    saved = study(copy, "mine")
    assert saved.effects.query("status == 'replication' and hypothesis == 'level'")["adjustment"].tolist() == ["twins"]
    assert [one.change.partition(";")[0] for one in saved.plan.deviations] == ["adjust was switched off"]


def test_it_is_verified_exported_sealed_and_rebuilt(bought, copy, tmp_path):
    assert "all 18 runs match" in marketsim(copy, "verify", "mine")
    marketsim(copy, "export", "mine")
    zipfile.ZipFile(copy / "results/exports/mine.zip").extractall(package := tmp_path / "package")
    twins, level = pd.read_csv(package / "data/twins.csv"), planned_rows(copy).loc["level"]
    luck = (twins["value"] * twins["weight"]).groupby(twins["seed"]).sum()
    assert level["unadjusted_estimate"] - luck.mean() == pytest.approx(level["estimate"])
    assert {*twins, "unadjusted_ci_high"} <= set(pd.read_csv(package / "data/dictionary.csv")["column"])
    assert "are those of the package" in marketsim(package, "rebuild", ".")

    (copy / "results/runs/mine/twins.json").unlink()
    assert "copy it from its export" in marketsim(copy, "run", *bought.arguments, status=2, **KEYS)


def test_an_interruption_of_the_twins_alone_is_no_success(bought, copy):
    (copy / "results/runs/mine/twins.json").unlink()
    with Running(copy, *bought.arguments) as running:
        running.until(lambda: any("_run_batch" in command for command in running.descendants().values()))
        running.driver.send_signal(signal.SIGINT)
        assert "the twins of mine were interrupted" in running.output(status=3)
    assert set(study(copy, "mine").effects.query("hypothesis == 'level'")["status"]) == {"interim"}


def test_an_extension_with_a_roster_of_the_mock_and_a_model_is_adjusted_by_its_matched_controls(bought, copy):
    arguments = design(copy, EXTENSION, name="further")
    marketsim(copy, "run", *arguments, **KEYS)
    further = study(copy, "further")
    rows = further.effects.query("status == 'confirmatory'").set_index("hypothesis")
    assert rows["adjustment"].tolist() == ["twins", "twins"]
    assert rows.loc["inherited", "unadjusted_estimate"] == planned_rows(copy).loc["level", "unadjusted_estimate"]
    twins, ruled = read_twins(further.path, further.plan), further.outcomes.query("cell == 'ruled'")
    on_seed = [twins["mixed", "value_rule", "last_price", seed].on_seed[0] for seed in ruled["seed"]]
    assert on_seed == ruled["last_price"].tolist()


def test_a_pilot_shows_the_saving_and_lends_its_twins_to_the_same_plan(bought):
    def budget(*overrides):
        printed = marketsim(bought.folder, "budget", *bought.arguments, "--pilot", "mine", "--json", *overrides)
        return "free runs of twins" in printed, json.loads(printed.splitlines()[-1])["design_checks"][0]

    (made, check), (made_for_another_plan, other) = budget("name=main"), budget("name=main", "alpha=0.051")
    level, validity, _ = check["sensitivities"]
    assert (made, made_for_another_plan) == (False, True)
    assert level["sd"] == other["sensitivities"][0]["sd"] < 0.7 * level["unadjusted_sd"]
    assert validity["unadjusted_sd"] is None
