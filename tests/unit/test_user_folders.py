"""Designs whose own files have the same name."""

import sys

import pytest

import marketsim
from marketsim.experiments.planning.identity import outcomes_version

from support.launching import SMALL_MARKET, write

MINE = "import helper\n\ndef number(frames, config):\n    return helper.NUMBER + {}\n"


def loaded(folder, own, in_helper):
    write(folder, "design/own.yaml", SMALL_MARKET + "outcomes: {number: {_target_: mine.number}}")
    write(folder, "mine.py", MINE.format(own))
    write(folder, "helper.py", f"NUMBER = {in_helper}\n")
    return marketsim.load_config("+design=own", config_dir=folder)


@pytest.mark.parametrize(("own", "in_helper"), [(2, 10), (1, 20)])
def test_each_design_runs_its_own_file_and_helpers(tmp_path, own, in_helper):
    first, second = loaded(tmp_path / "first", 1, 10), loaded(tmp_path / "second", own, in_helper)
    runs = [marketsim.simulate(config, 1) for config in (first, second, first)]
    assert [run.outcomes["number"] for run in runs] == [11, own + in_helper, 11]
    assert runs[0].manifest["outcomes_version"] == outcomes_version(first.run) != runs[1].manifest["outcomes_version"]
    assert first.inputs != second.inputs


def test_a_design_does_not_borrow_another_folders_file(tmp_path):
    loaded(tmp_path / "first", 1, 10)
    write(tmp_path, "second/design/own.yaml", "outcomes: {number: {_target_: mine.number}}")
    with pytest.raises(marketsim.InputError, match=r"mine\.number cannot be imported"):
        marketsim.load_config("+design=own", config_dir="second")


def test_a_file_that_python_would_take_from_elsewhere_is_named(tmp_path):
    write(tmp_path, "mine.py", "def number(frames, config):\n    return 0\n")
    sys.path.insert(0, str(tmp_path))  # As in a notebook.
    with pytest.raises(marketsim.InputError, match="Python takes the module mine from"):
        loaded(tmp_path / "conf", 1, 10)


def test_so_it_is_in_a_notebook_that_changes_its_folder(tmp_path, monkeypatch):
    sys.path.insert(0, "")
    numbers = []
    for name, in_helper in (("first", 10), ("second", 20)):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        numbers.append(marketsim.simulate(loaded(tmp_path / name, 1, in_helper), 1).outcomes["number"])
    assert numbers == [11, 21]
