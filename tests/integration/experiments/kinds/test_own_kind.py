"""A kind of experiment that marketsim has never heard of, from its design to its replication package."""

import json
import shutil
import zipfile

import pytest

import marketsim as api

from support.launching import design, marketsim, study, write
from support.mlflow_server import local_client, tracked
from support.paths import FIXTURES
from support.releases import later_release
from support.report_page import Page
from support.servers import KEYS, Act, ModelServer
from support.studies import load

DESIGN = """
defaults: [override /baseline: guessing]
seeds: 6
cells:
  control: {}
  crowd: {players: 5}
hypotheses:
  wisdom: {outcome: crowd_error, weights: {crowd: 1, control: -1}}
"""


@pytest.fixture(autouse=True)
def _own_files(tmp_path):
    write(tmp_path, "conf/baseline/guessing.yaml", "kind: guessing.Guessing\nplayers: 2\nrounds: 3\n")
    shutil.copy(FIXTURES / "guessing.py", tmp_path / "conf")


def test_it_is_priced_bought_tracked_reported_verified_and_exported(tmp_path):
    with ModelServer(lambda seen: Act(text=json.dumps({"guess": 30 + len(seen.user) + seen.number % 7}))) as server:
        mine = design(tmp_path, f"{DESIGN}provider: {server.settings()}\n")
        budget = json.loads(marketsim(tmp_path, "budget", *mine, "--json"))
        printed = marketsim(tmp_path, "run", *mine, **KEYS)
    assert budget["calls"] == 6 * 3 * (2 + 5) >= len(server.requests) >= 6 * 3 * 5  # The cells share some draws.
    assert budget["design_checks"][0]["sensitivities"][0]["sd"] > 0
    assert "crowd_error" in printed

    shutil.rmtree(tmp_path / "conf")  # From here on, the code is that which was saved with the study.
    saved = study(tmp_path, "mine")
    run = saved.run("crowd", 103)
    assert (len(run.decisions), run.config.players, run.manifest["kind"]) == (15, 5, "guessing.Guessing")
    assert saved.effects.query("hypothesis == 'wisdom'")[["status", "pairs"]].values.tolist() == [["confirmatory", 6]]
    assert saved.outcomes.groupby("cell")["players"].first().to_dict() == {"control": 2, "crowd": 5}

    entries = tracked(local_client(tmp_path), "mine")
    assert (len(entries), entries["crowd/seed0103"].data.metrics) == (12, run.outcomes | {"players": 5})

    marketsim(tmp_path, "report", "mine")
    assert {"plan", "table-hypotheses", "table-crowd"} <= Page(saved.path / "report.html").parts.keys()
    assert "all 12 runs match" in marketsim(tmp_path, "verify", "mine")
    assert f"{len(server.requests)} cached answers" in marketsim(tmp_path, "export", "mine")
    assert zipfile.Path(tmp_path / "results/exports/mine.zip", "inputs/code/guessing.py").exists()


@pytest.mark.slow
def test_its_package_rebuilds(tmp_path):
    marketsim(tmp_path, "run", *design(tmp_path, DESIGN))
    marketsim(tmp_path, "export", "mine")
    shutil.rmtree(tmp_path / "conf")
    zipfile.ZipFile(tmp_path / "results/exports/mine.zip").extractall(tmp_path / "package")
    rebuilt = marketsim(tmp_path, "rebuild", "package")
    assert "are those of the package" in rebuilt
    assert "first change to package" in rebuilt  # From here, `marketsim view` would open the original study.


def test_it_runs_in_this_process_with_an_outcome_of_the_users_own(tmp_path):
    write(tmp_path, "conf/own.py", "def answers(frames, config):\n    return len(frames.decisions)\n")
    run = api.simulate(load(DESIGN + "outcomes: {answers: {_target_: own.answers}}"), 1, "crowd")
    assert run.outcomes["answers"] == run.manifest["llm_usage"]["mock"]["calls"] == 15


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("playrs: 3", "playrs is not a setting; did you mean players"),
        ("llm: {share: 0.25}", "llm is not a setting"),
        ("output: {events: true}", "keeps no event log"),
        ("kind: order_book", "a study has one kind"),
    ],
)
def test_its_settings_are_checked(text, cause):
    with pytest.raises(api.InputError, match=cause):
        load(DESIGN + text)


def test_a_kind_that_does_not_log_its_answers_is_refused(tmp_path):
    source = (FIXTURES / "guessing.py").read_text().replace(", **answer_columns(request.provider, answer, verdict)", "")
    write(tmp_path, "conf/guessing.py", source)
    with pytest.raises(api.InputError, match="needs a frame `decisions` with the columns"):
        api.simulate(load(DESIGN), 1, "crowd")


def test_answers_that_its_request_cannot_even_judge_stop_the_buying(tmp_path, monkeypatch):
    source = (FIXTURES / "guessing.py").read_text().replace('"guess")["guess"]', '"guess")["other"]')
    write(tmp_path, "conf/guessing.py", source)
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with (
        ModelServer(lambda seen: Act(text='{"guess": 40}')) as server,
        pytest.raises(api.UnfinishedError, match="KeyError"),
    ):
        api.simulate(load(DESIGN, "players=60", *server.overrides()), 1, "control")
    assert len(server.requests) == 50


@pytest.mark.slow
def test_it_stays_current_under_a_later_release(tmp_path, tmp_path_factory):
    mine = design(tmp_path, DESIGN)
    marketsim(tmp_path, "run", *mine, "seeds=12")
    printed = marketsim(tmp_path, "run", *mine, "seeds=13", **later_release(tmp_path_factory.mktemp("release")))
    assert "24 already finished, 2 to do" in printed
    assert (study(tmp_path, "mine").effects["status"][0], study(tmp_path, "mine").plan.deviations) == (
        "confirmatory",
        [],
    )
