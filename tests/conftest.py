import os
import sys

import pytest
from filelock import FileLock

from marketsim.experiments.tracking.index import OFFLINE

from support.launching import marketsim

os.environ.update(OFFLINE)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Every test works in an empty folder, has no real key, and leaves none of its own modules imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(scope="session")
def demo_workspace(tmp_path_factory):
    """A folder in which `demo` has been launched once, with events. Copy it before changing anything."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "demo"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "launch.txt").exists():
            folder.mkdir(exist_ok=True)
            (folder / "launch.txt").write_text(marketsim(folder, "run", "+design=demo", "output.events=true"))
    return folder
