"""Keeps an index in step with the studies on disk."""

import logging
import queue
import sqlite3
import threading
from collections.abc import Callable
from functools import partial

from marketsim.errors import InputError
from marketsim.experiments.planning.run_summary import CurrentRuns, RunSummary
from marketsim.experiments.tracking.index import Index, Steps
from marketsim.experiments.tracking.local import LocalIndex, open_database
from marketsim.experiments.tracking.server import ServerIndex
from marketsim.experiments.tracking.tracked_study import Labels, TrackedStudy
from marketsim.kind import Kind
from marketsim.secrecy import redacted
from marketsim.store.runs import RunFolder
from marketsim.store.studies import Study
from marketsim.store.study_folder import StudyFolder
from marketsim.store.workspace import Workspace

log = logging.getLogger(__name__)

_GATHER_S = 2.0  # Work that comes within this time is written in one transaction.
_MOST_AT_ONCE = 200  # The UI cannot save a note during a transaction.


class Tracker:
    """Works in a thread of its own. A failure here loses no run: `marketsim track` logs whatever is missing."""

    def __init__(self, workspace: Workspace, uri: str | None) -> None:
        self.failure: str | None = None
        self.logged = 0
        self._workspace = workspace
        self._uri = uri
        self._database: sqlite3.Connection | None = None
        self._studies: dict[str, TrackedStudy] = {}
        self._work: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def start(self, study: str, kind: Kind, labels: Labels, current: CurrentRuns) -> None:
        """Hides the runs that are no longer current. It comes before anything else about a study."""
        self._work.put(partial(self._start, study, kind, labels, {saved.stamp for saved in current.values()}))

    def log(self, study: str, run: RunFolder, saved: RunSummary, steps: Steps | None = None) -> None:
        """Does nothing if the run is already there. Giving `steps` spares reading the run's frames."""
        if not self.failure:
            self._work.put(partial(self._log, study, run, saved, steps))

    def conclude(self, study: Study, current: CurrentRuns) -> None:
        """Adds what the study's own files hold."""
        self._work.put(self._commit)  # The runs stay if the summary fails.
        self._work.put(lambda: self._studies.pop(study.name).conclude(study, current))

    def close(self) -> None:
        self._work.put(None)
        self._closing.set()
        self._thread.join()

    def _serve(self) -> None:
        try:
            uncommitted = 0
            while work := self._work.get():
                work()
                uncommitted += 1
                if self._work.empty() or uncommitted >= _MOST_AT_ONCE:
                    self._commit()
                    self._closing.wait(_GATHER_S if uncommitted < _MOST_AT_ONCE else 0)
                    uncommitted = 0
            self._commit()
        except Exception as error:
            log.exception("MLflow failed.")
            self.failure = failure_text(error)
        finally:
            if self._database:
                self._database.close()

    def _commit(self) -> None:
        if self._database:
            self._database.commit()

    def _start(self, study: str, kind: Kind, labels: Labels, stamps: set[str]) -> None:
        index: Index
        if self._uri:
            index = ServerIndex(self._uri, study)
        else:
            self._database = self._database or open_database(self._workspace.mlruns)
            index = LocalIndex(self._database, self._workspace.mlruns, study)
        folder = StudyFolder(self._workspace, study)
        self._studies[study] = TrackedStudy(index, folder, kind, labels, stamps, shared=bool(self._uri))

    def _log(self, study: str, run: RunFolder, saved: RunSummary, steps: Steps | None) -> None:
        self.logged += self._studies[study].log(run, saved, steps)


def failure_text(error: Exception) -> str:
    """Why MLflow failed, in one line and without secrets."""
    first_line = str(error).partition("\n")[0]
    return first_line if isinstance(error, InputError) else redacted(f"{type(error).__name__}: {first_line}")[:300]


def track(study: Study, tracker: Tracker) -> int:
    """Queues a saved study whole, and returns the number of its runs."""
    by_seed = sorted(study.folder.runs(), key=lambda run: run.seed)
    runs = {(run.cell, run.seed): run for run in by_seed if run.cell in study.design.cells}
    current = {key: summary for key, run in runs.items() if (summary := RunSummary.read(run))}
    tracker.start(study.name, study.kind, {name: cell.labels for name, cell in study.design.cells.items()}, current)
    for key, saved in current.items():
        tracker.log(study.name, runs[key], saved)
    if study.folder.has_whole_tables():
        tracker.conclude(study, current)
    return len(current)
