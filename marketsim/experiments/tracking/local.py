"""The index in `mlruns/`. MLflow creates the database, and rows go straight into its tables.

Its client takes longer to log a run than the simulation takes to make one. The tests read all of this back through it,
and pyproject.toml pins MLflow's minor version, since another may have other tables.
"""

import math
import os
import shutil
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from marketsim.experiments.tracking.index import EXPERIMENT_TAGS, NOTE, OFFLINE, REPORT, STAMP, Entry, Indexed

_CREATE = "import sys, mlflow; mlflow.MlflowClient(sys.argv[1], sys.argv[1]).search_experiments()"


def store_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/: ')}"


def open_database(mlruns: Path) -> sqlite3.Connection:
    mlruns.mkdir(exist_ok=True)
    with FileLock(mlruns / "create.lock"):  # Two processes that both migrate a new database break it.
        if not (mlruns / "mlflow.db").exists():
            partial = mlruns / f"partial-{uuid.uuid4().hex}.db"
            command = [sys.executable, "-c", _CREATE, store_uri(partial)]
            made = subprocess.run(
                command, cwd=mlruns, env=os.environ | OFFLINE, capture_output=True, text=True, check=False
            )
            if made.returncode:
                partial.unlink(missing_ok=True)
                raise OSError(f"MLflow could not create its database: {made.stderr.strip().rpartition(chr(10))[2]}")
            partial.rename(mlruns / "mlflow.db")
    database = sqlite3.connect(mlruns / "mlflow.db", timeout=60)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    return database


class LocalIndex:
    def __init__(self, database: sqlite3.Connection, mlruns: Path, study: str) -> None:
        self._database = database
        self._artifacts = mlruns / "artifacts" / study
        location, now = self._artifacts.as_uri(), _now_ms()
        with database:
            database.execute(
                "INSERT OR IGNORE INTO experiments (name, lifecycle_stage, creation_time, last_update_time) "
                "VALUES (?, 'active', ?, ?)",
                (study, now, now),
            )
            self._experiment, before = database.execute(
                "SELECT experiment_id, artifact_location FROM experiments WHERE name = ?", (study,)
            ).fetchone()
            database.execute(
                "UPDATE experiments SET artifact_location = ?, lifecycle_stage = 'active' WHERE experiment_id = ?",
                (location, self._experiment),
            )
            if before != location:  # The folder has moved, and MLflow's paths are absolute.
                database.execute(
                    "UPDATE runs SET artifact_uri = ? || '/' || run_uuid || '/artifacts' WHERE experiment_id = ?",
                    (location, self._experiment),
                )
            self._tag_experiment(EXPERIMENT_TAGS)

    def known(self) -> dict[str, Indexed]:
        rows = self._database.execute(
            "SELECT stamp.value, run_uuid, "
            "(SELECT value FROM tags WHERE run_uuid = runs.run_uuid AND key = ?) "
            "FROM runs JOIN tags AS stamp USING (run_uuid) "
            "WHERE experiment_id = ? AND lifecycle_stage = 'active' AND stamp.key = ?",
            (REPORT, self._experiment, STAMP),
        )
        whole = {path.name for path in self._artifacts.glob("*")}
        return {stamp if run_id in whole else run_id: Indexed(run_id, *rest) for stamp, run_id, *rest in rows}

    def add(self, entry: Entry) -> str:
        run_id, now = uuid.uuid4().hex, _now_ms()
        folder = self._artifacts / run_id / "artifacts"
        _link(entry.run.path.iterdir(), folder)
        with self._database as database:
            database.execute(
                "INSERT INTO runs (run_uuid, name, source_type, source_name, entry_point_name, user_id, status, "
                "start_time, end_time, source_version, lifecycle_stage, artifact_uri, experiment_id) "
                "VALUES (?, ?, 'UNKNOWN', '', '', 'marketsim', 'FINISHED', ?, ?, '', 'active', ?, ?)",
                (run_id, entry.run.name, now, now, folder.as_uri(), self._experiment),
            )
            self._insert("params", run_id, entry.params)
            self._insert("tags", run_id, {**entry.tags, "mlflow.runName": entry.run.name})
            self._measure([(run_id, name, value) for name, value in entry.metrics.items()])
        return run_id

    def hide(self, run_ids: Iterable[str]) -> None:
        with self._database as database:
            database.executemany(
                "UPDATE runs SET lifecycle_stage = 'deleted', deleted_time = ? WHERE run_uuid = ?",
                [(_now_ms(), run_id) for run_id in run_ids],
            )

    def set_metric(self, name: str, by_run_id: Mapping[str, float]) -> None:
        query = "SELECT value FROM latest_metrics WHERE run_uuid = ? AND key = ? AND NOT is_nan"
        with self._database as database:
            logged = {run_id: database.execute(query, (run_id, name)).fetchone() for run_id in by_run_id}
            self._measure([(run_id, name, value) for run_id, value in by_run_id.items() if logged[run_id] != (value,)])

    def attach(self, run_id: str, files: list[Path], digest: str, description: str) -> None:
        _link(files, self._artifacts / run_id / "artifacts" / "study")
        with self._database:
            self._insert("tags", run_id, {REPORT: digest})
            self._tag_experiment({NOTE: description})

    def _insert(self, table: str, run_id: str, values: Mapping[str, str]) -> None:
        rows = [(run_id, *item) for item in values.items()]
        self._database.executemany(f"INSERT OR REPLACE INTO {table} (run_uuid, key, value) VALUES (?, ?, ?)", rows)

    def _measure(self, metrics: list[tuple[str, str, float]]) -> None:
        now = _now_ms()
        rows = [(run, key, 0.0 if math.isnan(value) else value, math.isnan(value), now) for run, key, value in metrics]
        for table in ("metrics", "latest_metrics"):
            self._database.executemany(
                f"INSERT OR REPLACE INTO {table} (run_uuid, key, value, is_nan, timestamp, step) "
                "VALUES (?, ?, ?, ?, ?, 0)",
                rows,
            )

    def _tag_experiment(self, tags: Mapping[str, str]) -> None:
        self._database.executemany(
            "INSERT OR REPLACE INTO experiment_tags (experiment_id, key, value) VALUES (?, ?, ?)",
            [(self._experiment, *item) for item in tags.items()],
        )


def _link(files: Iterable[Path], folder: Path) -> None:
    """Hard links take no space, and `mlflow gc` removing one leaves the run's own file."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).unlink(missing_ok=True)
        try:
            os.link(file, folder / file.name)
        except OSError:  # Another disk, or one without links.
            shutil.copyfile(file, folder / file.name)


def _now_ms() -> int:
    return int(time.time() * 1000)
