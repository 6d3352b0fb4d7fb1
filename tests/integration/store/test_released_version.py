"""Version 0.1.0 and this one share a `results/`: one cache, one ledger and one ceiling."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest

import marketsim as api

from support.launching import marketsim, study
from support.manual import steps
from support.paid import paid_design, spent_usd
from support.paths import ROOT
from support.servers import KEYS, Act, ModelServer, Tokens
from support.studies import load

pytestmark = pytest.mark.slow
RELEASED = "fd1a7ae"
CELLS = "seeds: 1\ncells: {control: {}, dose: {llm: {share: 0.04}}}\n"  # 20 calls a seed.
USD_A_SEED = 20 * (500 * 0.1 + 500 * 0.5) / 10**6


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The variables under which the command runs that commit's code."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"needs a clone that has commit {RELEASED}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    (folder / "conf").rename(folder / "marketsim_conf")
    (folder / "marketsim-0.1.0.dist-info").mkdir()
    (folder / "marketsim-0.1.0.dist-info/METADATA").write_text("Name: marketsim\nVersion: 0.1.0\n")
    return {"PYTHONPATH": str(folder), **KEYS}


def test_a_paid_study_of_the_released_version_is_kept_and_continued_there(released, tmp_path):
    def script(seen):
        summary = [{"text": "Let me see."}]
        return Act(tokens=Tokens(500, output=500), edit=lambda reply: reply["output"][0].update(summary=summary))

    with ModelServer(script) as server:
        arguments = paid_design(tmp_path, server, CELLS)
        marketsim(tmp_path, "run", *arguments, **released)
        before = {path: path.read_bytes() for path in (tmp_path / "results/runs").rglob("*.*")}

        for narrowed in ([], ["only=[control]"]):
            output = marketsim(tmp_path, "run", *arguments, *narrowed, status=3, **KEYS)
            assert "use the version that made it: marketsim 0.1.0" in output
        assert "install the version that made it" in " ".join(marketsim(tmp_path, "verify", "mine", status=1).split())
        assert "all 2 runs match" in marketsim(tmp_path, "verify", "mine", **released)
        assert before == {path: path.read_bytes() for path in (tmp_path / "results/runs").rglob("*.*")}
        assert len(server.requests) == 20

        marketsim(tmp_path, "run", *arguments, "name=new", **KEYS)
        stats = json.loads(marketsim(tmp_path, "cache", "stats", "--json", **released))
        assert (stats["answers"], stats["usd_spent"]) == (40, pytest.approx(2 * USD_A_SEED))

        # The ceiling leaves room for one more seed only if the old version counts what the new one spent.
        ceiling = f"gateway.ceiling_usd={3.5 * USD_A_SEED}"
        assert "2 of 3 seeds" in marketsim(tmp_path, "run", *arguments, "seeds=3", ceiling, status=3, **released)
    assert spent_usd(tmp_path) == server.bill_usd == pytest.approx(3 * USD_A_SEED)
    assert study(tmp_path, "mine").run("dose", 102).manifest["packages"]["marketsim"] == "0.1.0"


def test_the_released_manual_and_examples_still_work(released, tmp_path):
    """test_docs.py and test_examples.py run all that is unchanged since. The designs that differ are run here."""
    folder, changed = Path(released["PYTHONPATH"]), []
    for page in [folder / "README.md", *folder.glob("docs/*.md")]:
        now = set(steps(ROOT / page.relative_to(folder)))
        changed += [(path, text) for path, text in steps(page) if (path, text) not in now]
    for example in (path for path in (folder / "examples").rglob("*.*") if path.suffix != ".md"):
        assert example.read_bytes() == (ROOT / example.relative_to(folder)).read_bytes()
    assert changed
    for path, text in changed:
        assert path.startswith("conf/design/"), text
        config = load(text, "provider=mock", name=Path(path).stem)
        assert all(api.simulate(config, 1, cell).outcomes["trades"] for cell in config.cells)
