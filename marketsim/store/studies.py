"""A study as its reader sees it."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from marketsim.config.study import StudyConfig
from marketsim.data_files import declare
from marketsim.errors import InputError, nearest
from marketsim.kind import Kind, Run
from marketsim.store.codings import Coding, read_codings
from marketsim.store.data_copies import saved_files
from marketsim.store.files import read_parquet
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.runs import RunFolder
from marketsim.store.saved_design import SavedDesign
from marketsim.store.study_folder import StudyFolder
from marketsim.store.workspace import Workspace
from marketsim.user_folders import use_saved_files

_SEEDS_LISTED = 30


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
