"""What a launch prints at its end, for studies that are not complete."""

import shutil

import pytest

from marketsim.analysis.inference.effects import effects_table
from marketsim.cli.summary_view import _show_hypotheses, _show_means

from support.launching import study


@pytest.fixture
def demo(demo_workspace, tmp_path):
    ignored = shutil.ignore_patterns("events.parquet", "trades.parquet")
    shutil.copytree(demo_workspace / "results/runs/demo", tmp_path / "results/runs/demo", ignore=ignored)
    return study(tmp_path, "demo")


def test_means_over_different_seeds_are_said_to_be_unpaired(demo, capsys):
    _show_means(demo)
    assert "different seeds" not in capsys.readouterr().out
    demo.outcomes = demo.outcomes.query("cell == 'control' or seed < 104")
    _show_means(demo)
    assert "different seeds" in capsys.readouterr().out


def test_a_pilot_shows_one_table_and_the_unit_of_its_effects(demo, capsys):
    plan = demo.plan.model_copy(update={"seeds": [501, 502], "pilot_seeds": list(range(101, 109))})
    demo.effects = effects_table(demo.outcomes, demo.config, plan)
    _show_hypotheses(demo)
    printed = capsys.readouterr().out
    assert printed.count("Holm's p") == 1
    assert "no pairs on the planned seeds yet" in printed
    assert "Effects on tracking_error are fractions" in printed
