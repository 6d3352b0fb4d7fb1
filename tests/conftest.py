import os
import sys

import pytest
from filelock import FileLock

from marketsim.cli import main
from marketsim.experiments.tracking.index import OFFLINE
from marketsim.user_folders import forget_modules, use_folders

from support import launching
from support.finished_study import copy_of_finished_study
from support.launching import marketsim

os.environ.update(OFFLINE)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    """`.ci/run` installs every tool, so there a test that cannot run is a fault."""
    if report.skipped and os.environ.get("MARKETSIM_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"MARKETSIM_NO_SKIPS is set, and: {report.longrepr[-1]}"
    return report


def pytest_collection_finish():
    """A module that loads a design on import has made the repository a user's folder, which no test may inherit."""
    use_folders([])


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Every test works in an empty folder, has no real key, and leaves none of its own modules imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    before = set(sys.modules)
    yield
    forget_modules()
    use_folders([])
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(scope="session", autouse=True)
def shared_folder(tmp_path_factory):
    """All of pytest's processes share it."""
    base = tmp_path_factory.getbasetemp()
    launching.shared_folder = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
    return launching.shared_folder


@pytest.fixture(scope="session")
def demo_workspace(shared_folder):
    """A folder in which `demo` has been launched once, with events. Copy it before changing anything."""
    folder = shared_folder / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "launch.txt").exists():
            folder.mkdir(exist_ok=True)
            (folder / "launch.txt").write_text(marketsim(folder, "run", "+design=demo", "output.events=true"))
    return folder


@pytest.fixture
def finished(tmp_path, monkeypatch):
    """A copy of a finished paid study, in which the test works."""
    copy = copy_of_finished_study(tmp_path / "project")
    monkeypatch.chdir(copy.folder)
    return copy


@pytest.fixture
def command(capsys):
    """In this process, for the commands that start no Ray. It returns all that was printed."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert ended.value.code == status, printed
        return printed

    return run
