"""MLflow as an index of `results/`: one experiment for each study, one run for each cell and seed."""

import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from filelock import FileLock

from marketsim.outcomes import Outcomes
from marketsim.store.runs import RunFolder
from marketsim.store.workspace import Workspace

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Metric

OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
}
"""Without these, importing MLflow contacts outside hosts."""

_STAMP = "marketsim.stamp"


class _Indexed(NamedTuple):
    run_id: str
    metrics: dict[str, float]


def _stamp(manifest: dict[str, Any]) -> str:
    """Differs whenever a run's folder does."""
    return f"{manifest['run_id']}/{manifest['outcomes_version']}"


def store_uri(workspace: Workspace) -> str:
    return f"sqlite:///{quote((workspace.mlruns / 'mlflow.db').as_posix(), safe='/: ')}"


class Tracker:
    """Works in a thread of its own. A failure here loses no run: the next launch logs whatever is missing."""

    def __init__(self, workspace: Workspace) -> None:
        os.environ.update(OFFLINE)
        self.failure: str | None = None
        self._workspace = workspace
        self._thread = ThreadPoolExecutor(1)
        self._experiments: dict[str, str] = {}
        self._indexed: dict[str, dict[str, _Indexed]] = {}  # By study, then by stamp.

    def log(self, study: str, run: RunFolder, params: dict[str, Any]) -> None:
        """Does nothing if the run is already there."""
        self._later(lambda: self._log(study, run, params))

    def add_metrics(self, study: str, manifest: dict[str, Any], outcomes: Outcomes) -> None:
        """For outcomes that need other runs, and so are known only later."""
        self._later(lambda: self._add_metrics(self._indexed[study][_stamp(manifest)], outcomes))

    def hide_all_but(self, study: str, manifests: Iterable[dict[str, Any]]) -> None:
        stamps = set(map(_stamp, manifests))
        self._later(lambda: self._hide_others(study, stamps))

    def close(self, *, wait: bool = True) -> None:
        self._thread.shutdown(cancel_futures=not wait)

    def _later(self, work: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                if self.failure is None:
                    work()
            except Exception as error:
                self.failure = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"

        self._thread.submit(guarded)

    @cached_property
    def _client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.ERROR)
        folder = self._workspace.mlruns
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "create.lock"):  # Two processes that both migrate a new database break it.
            with closing(sqlite3.connect(folder / "mlflow.db")) as database:
                database.execute("PRAGMA journal_mode = WAL")
            uri = store_uri(self._workspace)
            client = MlflowClient(uri, uri)
            client.search_experiments(max_results=1)
        return client

    def _experiment(self, study: str) -> str:
        if study not in self._experiments:
            client, location = self._client, (self._workspace.mlruns / "artifacts" / study).as_uri()
            found = client.get_experiment_by_name(study)
            if found and found.lifecycle_stage == "deleted":
                client.restore_experiment(found.experiment_id)
            if found and found.artifact_location != location:  # The folder has moved, and MLflow's paths are absolute.
                client.rename_experiment(found.experiment_id, f"{study} (moved, {found.experiment_id})")
                client.delete_experiment(found.experiment_id)
                found = None
            tags = {"mlflow.experimentKind": "custom_model_development"}  # Opens the UI on the table of runs.
            self._experiments[study] = found.experiment_id if found else client.create_experiment(study, location, tags)
            self._indexed[study] = self._stamps(self._experiments[study])
        return self._experiments[study]

    def _stamps(self, experiment: str) -> dict[str, _Indexed]:
        stamps, token = {}, None
        while True:
            page = self._client.search_runs([experiment], page_token=token)
            for run in page:
                if _STAMP in run.data.tags:
                    whole = run.info.status == "FINISHED"
                    stamps[run.data.tags[_STAMP] if whole else run.info.run_id] = _Indexed(
                        run.info.run_id, run.data.metrics
                    )
            if not (token := page.token):
                return stamps

    def _log(self, study: str, run: RunFolder, params: dict[str, Any]) -> None:
        from mlflow.entities import Param

        experiment, manifest = self._experiment(study), run.manifest()
        if (stamp := _stamp(manifest)) in self._indexed[study]:
            return
        facts = ("config_hash", "git_revision", "prompt_version", "compiled")
        tags = {_STAMP: stamp, **{name: str(manifest[name]) for name in facts if manifest[name] is not None}}
        if "mock" in manifest["providers"]:
            tags["mlflow.note.content"] = "Mock provider: no evidence about LLMs."
        run_id = self._client.create_run(experiment, tags=tags, run_name=f"{run.cell}/{run.path.name}").info.run_id
        given = [Param(key, str(value)) for key, value in params.items() if value is not None]
        self._client.log_batch(run_id, _metrics(run.outcomes()), given)
        self._client.log_artifacts(run_id, str(run.path))
        self._client.set_terminated(run_id)
        self._indexed[study][stamp] = _Indexed(run_id, {})

    def _add_metrics(self, run: _Indexed, outcomes: Outcomes) -> None:
        if changed := {name: value for name, value in outcomes.items() if run.metrics.get(name) != value}:
            self._client.log_batch(run.run_id, _metrics(changed))

    def _hide_others(self, study: str, stamps: set[str]) -> None:
        self._experiment(study)
        for stamp in self._indexed[study].keys() - stamps:
            self._client.delete_run(self._indexed[study].pop(stamp).run_id)


def _metrics(outcomes: Outcomes) -> list["Metric"]:
    """MLflow has no null, and NaN is its nearest."""
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    return [Metric(name, math.nan if value is None else float(value), now, 0) for name, value in outcomes.items()]
