"""Results in every format that has been released must open. Never write these fixtures again: add one.

`format_1.zip` is the `results/` of a small study that was bought from the loopback server, with a library and an
export. The export's `source/` has been taken out. `answers_2.jsonl` holds two answers from the same server.
`release_0_2.zip` is a paid study with a data file, which an edited copy of version 0.2.0 replayed and recomputed.
`coding_1.zip` is a coding of the study in `format_1.zip`, by the mock.
`twins_1.zip` is an adjusted mock study whose runs have no frames, with its index, and the search of a short fit.
"""

import functools
import json
import zipfile
from contextlib import closing

import pytest

import marketsim
from marketsim.analysis.inference.effects import effects_table
from marketsim.analysis.report import write_report
from marketsim.cli import main
from marketsim.experiments.fitting.saved_search import SavedSearch, Task
from marketsim.experiments.planning.run_index import read_index
from marketsim.experiments.replication.rebuild import UnpackedPackage
from marketsim.experiments.replication.twin_checks import twin_damage
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.cache_check import require_whole_cache
from marketsim.gateway.cache_export import import_entries
from marketsim.gateway.ledger import SpendLedger, read_spending
from marketsim.gateway.prices import PICO
from marketsim.outcomes import run_outcomes
from marketsim.store.replays import read_replays
from marketsim.store.twins import read_twins

from support.paths import FIXTURES

BILL_USD = 0.0086049
RESERVED_USD = 0.002061875  # The worst cases of the two calls in release_0_2.zip.


@pytest.fixture
def results(tmp_path):
    zipfile.ZipFile(FIXTURES / "format_1.zip").extractall(tmp_path)
    return tmp_path / "results"


def test_the_study_and_its_runs_open(results):
    study = marketsim.load_study("kept")
    run = study.run("dose", 101)
    assert (len(study.outcomes), len(run.ticks), len(run.trades), len(run.agents), len(run.decisions)) == (
        4,
        40,
        92,
        20,
        20,
    )
    assert (run.events["kind"] == "trade").sum() == run_outcomes(run, run.config)["trades"] == 92
    assert (study.plan.seeds, study.folder.sealed) == ([101, 102], True)
    for effects in (study.effects, effects_table(study.outcomes, study.config, study.plan)):
        assert (effects["status"][0], effects["estimate"][0]) == ("confirmatory", pytest.approx(0.00161637577))
    assert study.plan.hash in write_report(study).read_text("utf-8")


def test_the_cache_and_the_ledger_open(results):
    with closing(ResponseCache(results / "cache")) as cache, closing(SpendLedger(results / "spend")) as ledger:
        answers = [cache.get(key) for key in marketsim.load_study("kept").cache_keys()]
        assert (len(answers), sum(answer.cost_usd for answer in answers)) == (40, pytest.approx(BILL_USD))
        assert ledger.spending.charged / PICO == BILL_USD


def test_the_audit_log_alone_restores_its_ledger(results):
    (results / "spend/ledger.db").write_bytes(b"")
    with closing(SpendLedger(results / "spend")) as ledger:
        assert ledger.spending.charged / PICO == BILL_USD


def test_settings_beyond_a_later_limit_open_as_they_were_saved(results):
    file = results / "runs/kept/design.json"
    design = json.loads(file.read_text())
    design["cells"]["dose"]["settings"]["market"]["ticks"] = 10**7
    design["cells"]["dose"]["settings"]["shocks"] = [{"kind": "value", "tick": 10**10, "size": 0.1}]
    file.write_text(json.dumps(design))
    settings = marketsim.load_study("kept").config.cells["dose"].config
    assert (settings.market.ticks, settings.shocks[0].tick) == (10**7, 10**10)


def test_the_library_replays(results):
    config = marketsim.load_config("provider=library", "llm.share=0.1", "market.ticks=120")
    assert marketsim.simulate(config, 1).outcomes["llm_valid_rate"] == 1


def test_the_export_opens(results, tmp_path):
    zipfile.ZipFile(results / "exports/kept.zip").extractall(tmp_path / "package")
    package = UnpackedPackage(tmp_path / "package")
    assert list(package.damage()) == list(package.differences(marketsim.load_study("kept"))) == []
    assert (list(package.config().cells), package.config().seed_list) == (["control", "dose"], [101, 102])
    assert import_entries(tmp_path / "cache", tmp_path / "package/cache.jsonl") == 40


def test_a_newer_format_is_refused(results):
    file = results / "runs/kept/design.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(marketsim.InputError, match="format version 99"):
        marketsim.load_study("kept")


@pytest.mark.parametrize("place", ["settings", "settings.output", "cells.dose.settings.market"])
def test_a_setting_of_a_later_release_is_named(results, place, capsys):
    file = results / "runs/kept/design.json"
    design = json.loads(file.read_text())
    functools.reduce(dict.get, place.split("."), design)["novelty"] = 1
    file.write_text(json.dumps(design))
    with pytest.raises(SystemExit, match="2"):
        main(["verify", "kept"])
    (line,) = capsys.readouterr().err.splitlines()
    assert all(words in line for words in ("novelty", "upgrade"))


def test_exported_answers_of_version_2_open(tmp_path):
    assert import_entries(tmp_path, FIXTURES / "answers_2.jsonl") == 2
    with closing(ResponseCache(tmp_path)) as cache:
        remarks = {(answer.stop, answer.reasoning, answer.refusal) for answer in map(cache.get, cache)}
    assert remarks == {("complete", "Let me see.", None), ("refused", "Let me see.", "general_harms: No.")}


def test_the_files_that_version_0_2_added_open(tmp_path):
    zipfile.ZipFile(FIXTURES / "release_0_2.zip").extractall(tmp_path)
    study = marketsim.load_study("kept")
    assert (study.own_files["lots.txt"], len(study.run("dose", 101).decisions)) == (b"2\n", 2)
    assert study.plan.superseded == {"activity": ["it was recomputed under another release's definitions"]}
    assert list(study.plan.replayed_as) == ["control", "dose"]
    assert effects_table(study.outcomes, study.config, study.plan)["status"][:2].tolist() == [
        "unplanned",
        "confirmatory",
    ]
    assert read_replays(study.folder) == {}  # Another release made those replays.

    require_whole_cache(study.folder.workspace)
    for name in ("ledger.db", "audit.jsonl"):
        (tmp_path / "results/spend" / name).unlink()
    assert read_spending(tmp_path / "results/spend").charged / PICO == RESERVED_USD


def test_a_coding_of_version_1_opens(results):
    zipfile.ZipFile(FIXTURES / "coding_1.zip").extractall(results)
    coding = marketsim.load_study("kept").codings["reasons"]
    assert (coding.mock, coding.label_names) == (True, ["value", "trend", "news", "others", "risk"])
    assert (len(coding.labels), coding.outcomes["rationales"].tolist()) == (40, [20, 20])


@pytest.fixture
def adjusted(tmp_path):
    zipfile.ZipFile(FIXTURES / "twins_1.zip").extractall(tmp_path)
    return marketsim.load_study("kept")


def test_runs_without_frames_open(adjusted):
    assert [run.damage() for run in adjusted.folder.runs()] == [None] * 12
    run = adjusted.run("model", 101)
    assert list(run.frames) == ["ticks", "trades", "agents", "decisions", "orders"]
    assert (run.outcomes["last_price"], run.config.market.ticks) == (106.405, 120)
    assert read_index(adjusted.folder) == {}  # Another release wrote it.


def test_twins_of_version_1_give_the_stored_figures(adjusted):
    plan = adjusted.plan
    assert [term.coefficient for term in plan.adjustment.terms["level"]] == [0.764, 0.125]
    assert (plan.adjustment.was_edited, twin_damage(adjusted)) == (False, None)
    again = effects_table(adjusted.outcomes, adjusted.config, plan, read_twins(adjusted.path, plan))
    for level in (adjusted.effects.iloc[0], again.iloc[0]):
        assert (level["status"], level["adjustment"]) == ("confirmatory", "twins")
        figures = level[["estimate", "ci_low", "ci_high", "unadjusted_estimate"]].tolist()
        assert figures == pytest.approx([105.0327518, 104.0262975, 106.2790756, 104.8433333])
    assert plan.hash in write_report(adjusted).read_text("utf-8")


def test_a_search_of_version_1_opens(adjusted, tmp_path):
    task = Task(series="c3a407c1f3e59e68", seeds=2, trials=1, code="199ef9afd5a4cb78")
    saved = SavedSearch(tmp_path / "results/fits/own", task, restart=False)
    assert (len(saved.runs), [digest[:8] for digest in saved.written]) == (390, ["dd53997e"])
