"""A study's folder."""

import re
import shutil
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from marketsim.config.study import StudyConfig
from marketsim.data_files import declare
from marketsim.errors import InputError, nearest
from marketsim.kind import Kind, Run
from marketsim.release import release_digest
from marketsim.store import frozen_plan
from marketsim.store.codings import Coding, read_codings
from marketsim.store.data_copies import saved_files
from marketsim.store.files import PARTIAL, DamagedError, json_bytes, read_parquet, read_record, write_whole
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.runs import RunFolder
from marketsim.store.saved_design import SavedDesign
from marketsim.store.unsaved_frames import rebuilt_frames
from marketsim.store.workspace import Workspace
from marketsim.user_folders import use_saved_files

SEAL = "sealed.json"
TABLES = ("outcomes.parquet", "effects.parquet")
_MADE_FROM_RUNS = ("state.json", *TABLES, "report.html")
_STATE_VERSION = 1
_SEEDS_LISTED = 30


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


def study_names(workspace: Workspace) -> list[str]:
    return sorted(path.parent.name for path in workspace.runs.glob("*/design.json"))


class Study:
    """A study's saved results."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = name = Path(name).name  # A shell completes it to the folder's path.
        self.folder = StudyFolder(workspace, name)
        self.path = self.folder.path
        if name not in (known := study_names(workspace)):
            raise InputError(f"there is no study {name} in {workspace.runs}; {nearest(name, known)}")
        self.design = SavedDesign.read(self.path / "design.json")

    def __repr__(self) -> str:
        return f"Study({self.name!r})"

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """One row for each cell and seed."""
        return self._table("outcomes.parquet")

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The hypotheses, then every exploratory contrast."""
        return self._table("effects.parquet")

    @cached_property
    def config(self) -> StudyConfig:
        """The settings as of the last launch."""
        return self.design.config()

    @cached_property
    def kind(self) -> Kind:
        return self.design.kind()

    @cached_property
    def own_files(self) -> dict[str, bytes]:
        """The user's code and data files as they were at the last launch, by their path."""
        return saved_files(self.folder.workspace, self.design.code, self.design.data_digests)

    def use_own_files(self) -> None:
        """Makes them the user's code and data in this process."""
        use_saved_files(self.own_files)
        declare(self.design.data_digests)

    @cached_property
    def plan(self) -> FrozenPlan:
        return self.folder.plan() or FrozenPlan.of(self.config)

    @property
    def flags(self) -> list[str]:
        """Sentences that a reader of the results must see."""
        return self.folder.state().flags

    @property
    def codings(self) -> dict[str, Coding]:
        """Its model-labelled rationales, by the codebook's name. They are read anew each time, and all are current."""
        return read_codings(self)[0]

    @property
    def outdated_codings(self) -> dict[str, str]:
        """Why each other stored coding is not among `codings`."""
        return read_codings(self)[1]

    def cache_keys(self) -> set[str]:
        """The keys of the stored answers that its runs used."""
        asking = [run for run in self.folder.runs() if (one := run.manifest()).llm_usage and not one.frame_digests]
        return {key for run in asking for key in run.frame("decisions", ["cache_key"])["cache_key"].dropna()}

    def run(self, cell: str, seed: int) -> Run:
        if cell not in self.design.cells:
            raise InputError(f"{self.name} has no cell {cell}; {nearest(cell, self.design.cells)}")
        folder = self.folder.run(cell, int(seed))
        if not folder.path.exists():
            seeds = [run.seed for run in self.folder.runs() if run.cell == cell]
            known = seeds if len(seeds) <= _SEEDS_LISTED else f"{len(seeds):,}, from {seeds[0]} to {seeds[-1]}"
            raise InputError(f"cell {cell} of {self.name} has no run with seed {seed}; its seeds are {known}")
        self.design.kind()  # This imports a kind of the user's own.
        return folder.load(self.frames)

    def frames(self, run: RunFolder) -> dict[str, pd.DataFrame]:
        """All of a run's frames. Any that it did not save are rebuilt, with the study's saved code."""
        if run.manifest().frame_digests:
            self.use_own_files()
        return self.folder.frames(run)

    def frame(self, run: RunFolder, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        if run.must_rebuild(name):
            self.use_own_files()
        return self.folder.frame(run, name, columns)

    def _table(self, name: str) -> pd.DataFrame:
        if not (self.path / name).exists():
            raise InputError(f"{self.name} has no {name} yet; its launch is under way or was cut off, so run it again")
        return read_parquet(self.path / name)
