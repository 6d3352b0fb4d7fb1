"""The base install has no torch."""

import subprocess
import sys

import pytest

import marketsim
from marketsim.cli.commands import main

EMBEDDED = ("provider=embedded", "llm.share=0.1")


def test_a_missing_extra_gets_status_2_and_the_command_that_installs_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    for pinned in ([], [f"provider.revision={'a' * 40}"]):
        with pytest.raises(SystemExit, match="2"):
            main(["run", *EMBEDDED, *pinned])
        assert 'pip install --constraint requirements.lock ".[embedded]"' in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_study_with_a_pinned_revision_is_planned_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert (
        marketsim.load_config(*EMBEDDED, f"provider.revision={'a' * 40}").cells["default"].config.provider.constrained
    )


def test_the_gateway_imports_none_of_the_extras_libraries():
    program = (
        "import sys, marketsim.experiments.launch.launcher, marketsim.experiments.design.loading; print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "transformers", "llguidance", "huggingface_hub"} & set(imported)
