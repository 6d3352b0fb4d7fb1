"""A study's folder: where its files are, which of them are damaged, and how outdated runs are moved aside."""

import re
import shutil
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from marketsim.release import release_digest
from marketsim.store import frozen_plan
from marketsim.store.files import PARTIAL, DamagedError, json_bytes, read_parquet, read_record, write_whole
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.runs import RunFolder
from marketsim.store.saved_design import SavedDesign
from marketsim.store.unsaved_frames import rebuilt_frames
from marketsim.store.workspace import Workspace

SEAL = "sealed.json"
TABLES = ("outcomes.parquet", "effects.parquet")
_MADE_FROM_RUNS = ("state.json", *TABLES, "report.html")
_STATE_VERSION = 1


class StudyState(BaseModel):
    """`state.json`: the study's flags, and once its tables and report are complete, what they were made from."""

    format_version: int = _STATE_VERSION
    flags: list[str] = []
    stamp: str | None = None
    release: str | None = None  # The digest and the version of the marketsim that last completed the tables.
    version: str | None = None

    @property
    def is_of_this_release(self) -> bool:
        return self.release == release_digest()


class StudyFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name
        self.path = workspace.runs / name
        self._shelves = workspace.results / "outdated" / name

    @property
    def sealed(self) -> bool:
        return (self.path / SEAL).exists()

    def plan(self) -> FrozenPlan | None:
        if not (path := self.path / "plan.json").exists():
            return None
        return read_record(FrozenPlan, path.read_bytes(), frozen_plan.FORMAT_VERSION, path)

    def state(self) -> StudyState:
        path = self.path / "state.json"
        return read_record(StudyState, path.read_bytes(), _STATE_VERSION, path) if path.exists() else StudyState()

    def readable_state(self) -> StudyState:
        """All of it follows from the runs, so a launch starts from an empty one if the file is damaged."""
        try:
            return self.state()
        except DamagedError:
            return StudyState()

    def design(self) -> SavedDesign | None:
        return SavedDesign.read(path) if (path := self.path / "design.json").exists() else None

    def damaged_files(self) -> list[str]:
        """Among those that a launch makes from the runs. One that is missing is not counted."""
        return [name for name in _MADE_FROM_RUNS if (self.path / name).exists() and self._is_damaged(name)]

    def has_whole_tables(self) -> bool:
        return all((self.path / name).exists() and not self._is_damaged(name) for name in TABLES)

    def _is_damaged(self, name: str) -> bool:
        if name == "report.html":
            return not (self.path / name).read_bytes().rstrip().endswith(b"</html>")
        try:
            self.state() if name == "state.json" else read_parquet(self.path / name, ["cell"])
        except DamagedError:
            return True
        return False

    def write_state(self, state: StudyState) -> None:
        write_whole(self.path / "state.json", json_bytes(state.model_dump(exclude_none=True)))

    def run(self, cell: str, seed: int) -> RunFolder:
        return RunFolder(self.path / cell / f"seed{seed:04d}", cell, seed)

    def runs(self) -> list[RunFolder]:
        return _runs_among(self.path.glob("*/seed*"))

    def frames(self, run: RunFolder) -> dict[str, pd.DataFrame]:
        """All of a run's frames. Any that it did not save are rebuilt, with the user's code that this process has."""
        manifest = run.manifest()
        rebuilt = (
            rebuilt_frames(manifest, run.typed_settings(manifest), self.workspace) if manifest.frame_digests else {}
        )
        return rebuilt | run.frames(manifest)

    def frame(self, run: RunFolder, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        if not run.must_rebuild(name):
            return run.frame(name, columns)
        frame = self.frames(run)[name]
        return frame if columns is None else frame[[key for key in columns if key in frame]]

    def outdated_runs(self) -> list[RunFolder]:
        return _runs_among(self._shelves.glob("*/*/seed*"))

    def move_aside(self, runs: list[RunFolder], *, keep_tables: bool = False) -> Path:
        """The tables may be kept if the same runs will take the place of these."""
        stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:4]}"
        shelf = self._shelves / stamp
        # Until they are written again, the study's tables and report must not be read as describing its runs.
        shelf.mkdir(parents=True)
        for name in () if keep_tables else _MADE_FROM_RUNS:
            if (self.path / name).exists():
                shutil.move(self.path / name, shelf / name)
        for run in runs:
            (shelf / run.cell).mkdir(parents=True, exist_ok=True)
            shutil.move(run.path, shelf / run.cell / run.path.name)
            if not any(run.path.parent.iterdir()):
                run.path.parent.rmdir()
        return shelf

    def remove_partial_runs(self) -> None:
        for path in self.path.glob(f"*/{PARTIAL}*"):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _runs_among(paths: Iterable[Path]) -> list[RunFolder]:
    runs = (
        RunFolder(path, path.parent.name, int(path.name[4:]))
        for path in paths
        if re.fullmatch(r"seed\d{4,}", path.name)
    )
    return sorted(runs, key=lambda run: (run.cell, run.seed))
