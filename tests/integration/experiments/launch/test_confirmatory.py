import shutil
import subprocess
import sys

import pytest

from support.launching import assert_same_runs, environment, study
from support.servers import KEYS, ModelServer

pytestmark = pytest.mark.slow
FEW_TWINS = ["twins.fitting_seeds=20", "twins.redraws=1", "twins.free_seeds=2"]


def launch(folder, server):
    command = ["launchers.run", "+design=confirmatory_openai", "-m", "seeds=2", *FEW_TWINS, *server.overrides()]
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, env=environment(**KEYS), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    print(done.stdout)
    (path,) = (folder / "results/runs").iterdir()
    return study(folder, path.name)


def test_the_main_study_is_bought_once_and_replayed_for_nothing(tmp_path):
    folder, kept = tmp_path / "study", tmp_path / "first"
    folder.mkdir()
    with ModelServer() as server:
        first = launch(folder, server)
        assert first.outcomes.groupby("cell").size().to_list() == [2] * 25
        decisions = [run.frame("decisions", ["billed_usd", "cache_key"]) for run in first.folder.runs()]
        assert sum(frame["billed_usd"].sum() for frame in decisions) == pytest.approx(server.bill_usd, abs=1e-9)
        bought = len(server.requests)
        assert bought == len({key for frame in decisions for key in frame["cache_key"].dropna()})

        shutil.move(folder / "results/runs", kept / "results/runs")
        second = launch(folder, server)
        assert len(server.requests) == bought
    assert_same_runs(study(kept, first.name), second)
