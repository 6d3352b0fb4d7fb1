"""From a paid study to its package, its rebuild, and a referee's later request."""

import json
import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest

from support.launching import assert_same_frames, design, environment, marketsim, study, write
from support.servers import KEYS, ModelServer

pytestmark = pytest.mark.slow
TRADER = """
import marketsim

class Saver(marketsim.Trader):
    def decide(self, market):
        return [marketsim.market_order(marketsim.BUY, 1)]
"""
DESIGN = """
defaults: [override /provider: openai]
seeds: 2
market: {ticks: 80, warmup: 40, value: {file: {path: index.csv, ticks_per_row: 40}}}
population: {types: {noise: {share: 0.48}, saver: {_target_: saver.Saver, share: 0.02}}}
cells:
  control: {}
  dose: {llm: {share: 0.05}, prompt: {name: "=1+1"}}
hypotheses:
  efficiency: {outcome: tracking_error, weights: {dose: 1, control: -1}}
"""
EXTENSION = """
extends: paper
cells:
  second_model: {llm: {share: 0.05}, provider: {model: gpt-5.4-mini}, versus: dose}
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The workspace, and the server's port. The server is gone."""
    folder = tmp_path_factory.mktemp("published")
    write(folder, "conf/saver.py", TRADER)
    write(folder, "conf/index.csv", "date,close\n2020-01-01,50\n2020-02-01,51\n")
    with ModelServer() as server:
        marketsim(folder, "run", *design(folder, DESIGN), "name=paper", *server.overrides(), **KEYS)
    assert "4 runs and 30 cached answers" in marketsim(folder, "export", "paper")
    return folder, server.port


@pytest.fixture
def unpacked(published, tmp_path):
    zipfile.ZipFile(published[0] / "results/exports/paper.zip").extractall(tmp_path)
    return tmp_path


def test_the_package_holds_what_a_data_editor_asks_for(published, unpacked):
    saved = study(published[0], "paper")
    assert (unpacked / "inputs/code/saver.py").read_text() == TRADER
    assert (unpacked / "inputs/conf/design/mine.yaml").read_text() == DESIGN
    assert json.loads((unpacked / "package.json").read_text())["outside_data"] == [
        saved.run("dose", 101).manifest["value_file"]
    ]
    csv, stata = pd.read_csv(unpacked / "data/outcomes.csv"), pd.read_stata(unpacked / "data/outcomes.dta")
    for table in (csv, stata):
        assert table["tracking_error"].tolist() == pytest.approx(saved.outcomes["tracking_error"].tolist(), rel=1e-12)
    assert set(csv["prompt"].dropna()) == {"'=1+1"}
    dictionary = pd.read_csv(unpacked / "data/dictionary.csv").query("table == 'outcomes'")
    assert (dictionary["column"].tolist(), dictionary["stata_name"].tolist()) == (list(csv), list(stata))
    for file in (path for path in unpacked.rglob("*") if path.is_file()):
        assert not any(secret.encode() in file.read_bytes() for secret in (*KEYS.values(), str(published[0]))), file


def test_it_rebuilds_with_no_key_and_no_server(published, unpacked):
    assert "are those of the package" in marketsim(unpacked, "rebuild", ".")
    assert_same_frames(study(unpacked, "paper").run("dose", 102), study(published[0], "paper").run("dose", 102))


def test_a_changed_file_is_named(unpacked):
    (unpacked / "data/effects.csv").write_text("better")
    assert "data/effects.csv does not have the checksum" in marketsim(unpacked, "rebuild", ".", status=1)


def test_no_export_replaces_a_file_of_another_kind(published, tmp_path):
    for command, name in ((["cache", "export"], "design.yaml"), (["export", "paper", "--out"], "photos.zip")):
        own = write(tmp_path, name, "mine")
        assert "exists and is not" in marketsim(published[0], *command, own, status=2)
        assert own.read_text() == "mine"


def test_an_exported_study_is_sealed(published, tmp_path):
    folder = shutil.copytree(published[0], tmp_path / "copy")
    before = {path: path.read_bytes() for path in (folder / "results/runs").rglob("*.*")}
    same = [
        "run",
        "+design=mine",
        "--config-dir",
        "conf",
        "name=paper",
        *ModelServer(port=published[1]).overrides(),
    ]
    assert "0 to do" in marketsim(folder, *same)
    for change in ("seeds=3", "market.warmup=30", "alpha=0.1"):
        assert "is sealed" in marketsim(folder, *same, change, status=2)
    assert before == {path: path.read_bytes() for path in (folder / "results/runs").rglob("*.*")}


def test_paid_runs_that_a_partial_launch_moved_aside_are_not_bought_again_unasked(published, tmp_path):
    folder = shutil.copytree(published[0], tmp_path / "copy")
    saved = study(folder, "paper")
    (saved.path / "sealed.json").unlink()
    saved.folder.move_aside(saved.folder.runs())
    edited = [
        "+design=mine",
        "--config-dir",
        "conf",
        "name=paper",
        "llm.memory=2",
        *ModelServer(port=published[1]).overrides(),
    ]
    assert "would have to be paid for again" in marketsim(folder, "run", *edited, status=3, **KEYS)


def test_an_extension_buys_only_its_new_cells_and_stops_if_the_old_runs_change(published, tmp_path):
    folder = shutil.copytree(published[0], tmp_path / "copy")
    referee = design(folder, EXTENSION, "referee")
    write(folder, "conf/saver.py", TRADER.replace("BUY", "SELL"))
    printed = marketsim(folder, "run", *referee, status=2, **KEYS)
    assert re.search(r"paper/control/seed0101 is not reproduced: ticks.parquet, row \d+.*made it: marketsim 0", printed)

    write(folder, "conf/saver.py", TRADER)
    with ModelServer(port=published[1]) as server:
        assert "Replaying 4 runs of paper" in marketsim(folder, "run", *referee, **KEYS)
    assert [seen.body["model"] for seen in server.requests] == ["gpt-5.4-mini"] * 30
    extended = study(folder, "referee")
    assert_same_frames(extended.run("dose", 101), study(folder, "paper").run("dose", 101))
    assert set(extended.effects.query("cell == 'second_model'")["versus"]) == {"dose"}


def test_its_own_readme_rebuilds_it(unpacked):
    (commands,) = re.findall(r"```sh\n(.*?)```", (unpacked / "README.md").read_text(), re.DOTALL)
    done = subprocess.run(["sh", "-ec", commands], env=environment(), capture_output=True, text=True, check=False)
    assert (done.returncode, "are those of the package" in done.stdout) == (0, True), done.stdout + done.stderr
