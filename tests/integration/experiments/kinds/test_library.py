import json
import shutil

import pandas as pd
import pytest

import marketsim
from marketsim.analysis.library import build_library, held_out
from marketsim.cli.commands import main
from marketsim.llm.library import COLUMNS, SOURCE

from support import launching
from support.servers import ModelServer


@pytest.fixture
def demo(demo_workspace, tmp_path):
    """A copy of the demo study, whose LLM traders are the mock."""
    kept = shutil.ignore_patterns("events.parquet", "trades.parquet", "cache", "spend", "locks")
    shutil.copytree(demo_workspace / "results", tmp_path / "results", ignore=kept)
    return marketsim.load_study("demo")


def test_a_library_holds_the_valid_model_decisions_and_beats_the_commonest_action(demo, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["library", "build", "demo", "--cell", "dose_010"])
    printed = capsys.readouterr().out
    assert "provider.model=mock_demo" in printed
    assert "no evidence about LLMs" in printed

    built = build_library(demo, cells=["dose_010"])
    logged = pd.concat(run.frame("decisions") for run in demo.folder.runs() if run.cell == "dose_010")
    library = pd.read_parquet(built.path)
    assert library["private_gap"].tolist() == logged.loc[logged["valid"], "private_gap"].tolist()
    assert len(library) < len(logged)
    assert built.held_out.majority > built.held_out.replayed > built.held_out.commonest + 0.1
    assert f"{built.held_out.commonest:.1%}" in printed


def test_a_replay_is_seeded_free_and_stays_marked_as_mock_under_any_name(demo, tmp_path):
    built = build_library(demo, cells=["dose_010"])
    built.path.rename(built.path.with_stem("renamed"))
    config = marketsim.load_config("provider=library", "llm.share=0.5", "market.ticks=200", "llm.forecast=true")
    first, again, other = (marketsim.simulate(config, seed) for seed in (1, 1, 2))
    launching.assert_same_frames(first, again)
    assert not first.decisions["rationale"].equals(other.decisions["rationale"])
    assert (first.outcomes["llm_valid_rate"], first.outcomes["llm_cost_usd"]) == (1, 0)
    assert not any((tmp_path / "results" / folder).exists() for folder in ("cache", "spend"))
    assert first.manifest["snapshots"] == {"mock": ["mock"]}

    orders = first.decisions[first.decisions["action"] == "order"]
    gap = orders["private_gap"] / 2 + orders["public_gap"] / 4 + orders["news_gap"] / 4
    assert ((gap > 0) == (orders["side"] == "buy")).mean() > 0.9


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"cells": ["dose_01"]}, "did you mean dose_010"),
        ({"cells": ["matched_original"]}, "no model decides"),
        ({"model": "other"}, "--model is other"),
        ({"cells": ["dose_010"], "name": "../x"}, "--name"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(demo_workspace, choice, message):
    with pytest.raises(marketsim.InputError, match=message):
        build_library(launching.study(demo_workspace, "demo"), **choice)


def test_a_library_is_never_overwritten(demo):
    before = build_library(demo, cells=["dose_010"]).path
    content = before.read_bytes()
    with pytest.raises(marketsim.InputError, match="choose another --name"):
        build_library(demo, cells=["dose_025"])
    assert before.read_bytes() == content


def recorded(seed, buys_when_cheap):
    gaps = [0.01] * 30 + [-0.01] * 10
    sides = ["buy" if (gap > 0) == buys_when_cheap else "sell" for gap in gaps]
    columns = {"private_gap": gaps, "action": "order", "side": sides, "seed": seed, SOURCE: "local"}
    return pd.DataFrame(dict.fromkeys(COLUMNS, 0.0) | columns)


def test_a_held_out_seed_is_predicted_from_the_others_alone():
    alike, opposed = (held_out(pd.concat([recorded(1, True), recorded(2, same)])) for same in (True, False))
    assert (alike.majority, alike.replayed, alike.commonest) == (1, 1, 0.75)
    assert (opposed.majority, opposed.replayed, opposed.commonest) == (0, 0, 0.25)
    assert held_out(recorded(1, True)) is None


MIXED = """
    market: {ticks: 80, warmup: 20}
    seeds: 2
    llm: {share: 0.08}
    provider: {name: local, model: tiny, base_url: "URL"}
    cells:
      plain: {}
      shocked: {shocks: [{kind: rumour, tick: 60, size: 0.1}]}
      reworded: {prompt: paraphrase_1}
      mixed: {llm: {cohorts: {real: {share: 0.5, provider: local}, fake: {share: 0.5, provider: mock}}}}
"""


@pytest.mark.slow
def test_a_study_that_mixes_models_and_prompts_needs_a_choice_and_its_libraries_launch(tmp_path):
    def build(*arguments, status=0):
        return launching.marketsim(tmp_path, "library", "build", "mine", *arguments, status=status)

    with ModelServer() as server:
        launching.marketsim(tmp_path, "run", *launching.design(tmp_path, MIXED.replace("URL", server.url())))
    assert "mixes the models mock, tiny" in build(status=2)
    assert "(plain, shocked, mixed | reworded)" in build("--model", "tiny", status=2)
    real = json.loads(build("--cell", "plain", "--cell", "shocked", "--json"))
    fake = json.loads(build("--model", "mock", "--json"))
    assert [(one["name"], one["mock"]) for one in (real, fake)] == [("mine", False), ("mock_mine", True)]
    study = launching.study(tmp_path, "mine")
    logs = pd.concat(study.run(cell, seed).decisions for cell in real["cells"] for seed in (101, 102))
    assert real["decisions"] == logs.loc[logs["valid"], "cache_key"].nunique() < logs["valid"].sum()

    for name, mock in (("mine", False), ("mock_mine", True)):
        replay = ["+design=smoke", "provider=library", f"provider.model={name}", f"name=of_{name}"]
        assert ("no evidence about LLMs" in launching.marketsim(tmp_path, "run", *replay)) == mock
    assert "no model decides" in launching.marketsim(tmp_path, "library", "build", "of_mine", status=2)
