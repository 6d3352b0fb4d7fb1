"""A study's folder."""

import json
import re
import shutil
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from marketsim.config.study import Config
from marketsim.errors import InputError, nearest
from marketsim.store import frozen_plan
from marketsim.store.files import PARTIAL, read_parquet, require_format
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.runs import Run, RunFolder
from marketsim.store.workspace import Workspace

FORMAT_VERSION = 1
SEAL = "sealed.json"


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
        content = json.loads(path.read_bytes())
        require_format(content.get("format_version"), frozen_plan.FORMAT_VERSION, path)
        return FrozenPlan.model_validate(content)

    def state(self) -> dict[str, Any]:
        """What the study's tables were last made from, and its flags."""
        path = self.path / "state.json"
        return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def run(self, cell: str, seed: int) -> RunFolder:
        return RunFolder(self.path / cell / f"seed{seed:04d}", cell, seed)

    def runs(self) -> list[RunFolder]:
        return _runs_among(self.path.glob("*/seed*"))

    def outdated_runs(self) -> list[RunFolder]:
        return _runs_among(self._shelves.glob("*/*/seed*"))

    def move_aside(self, runs: list[RunFolder]) -> Path:
        stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:4]}"
        shelf = self._shelves / stamp
        # Until they are written again, the study's tables and report must not be read as describing its runs.
        shelf.mkdir(parents=True)
        for table in (*self.path.glob("*.parquet"), *self.path.glob("report.html")):
            shutil.move(table, shelf / table.name)
        for run in runs:
            (shelf / run.cell).mkdir(parents=True, exist_ok=True)
            shutil.move(run.path, shelf / run.cell / run.path.name)
            if not any(run.path.parent.iterdir()):
                run.path.parent.rmdir()
        return shelf

    def remove_partial_runs(self) -> None:
        for path in self.path.glob(f"*/{PARTIAL}*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _runs_among(paths: Iterable[Path]) -> list[RunFolder]:
    runs = (
        RunFolder(path, path.parent.name, int(path.name[4:]))
        for path in paths
        if re.fullmatch(r"seed\d{4,}", path.name)
    )
    return sorted(runs, key=lambda run: (run.cell, run.seed))


def study_names(workspace: Workspace) -> list[str]:
    return sorted(path.parent.name for path in workspace.runs.glob("*/design.json"))


def saved_config(design: dict[str, Any]) -> Config:
    """From the content of a `design.json`."""
    cells = {
        name: {"config": cell["settings"], **{key: cell[key] for key in ("versus", "keys", "levels", "inherited")}}
        for name, cell in design["cells"].items()
    }
    return Config.model_validate({**design["settings"], "cells": cells})


class Study:
    """A study's saved results."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = name = Path(name).name  # A shell completes it to the folder's path.
        self.folder = StudyFolder(workspace, name)
        self.path = self.folder.path
        if name not in (known := study_names(workspace)):
            raise InputError(f"there is no study {name} in {workspace.runs}; {nearest(name, known)}")
        self.design: dict[str, Any] = json.loads((self.path / "design.json").read_bytes())
        require_format(self.design.get("format_version"), FORMAT_VERSION, self.path)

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
    def config(self) -> Config:
        """As of the last launch."""
        return saved_config(self.design)

    @cached_property
    def plan(self) -> FrozenPlan:
        return self.folder.plan() or FrozenPlan.of(self.config)

    @property
    def flags(self) -> list[str]:
        """Sentences that a reader of the results must see."""
        return list(self.folder.state().get("flags", []))

    def cache_keys(self) -> set[str]:
        """Of the stored answers that its runs used."""
        return {
            key for run in self.folder.runs() for key in run.frame("decisions", ["cache_key"])["cache_key"].dropna()
        }

    def run(self, cell: str, seed: int) -> Run:
        if cell not in self.design["cells"]:
            raise InputError(f"{self.name} has no cell {cell}; {nearest(cell, self.design['cells'])}")
        folder = self.folder.run(cell, int(seed))
        if not folder.path.exists():
            seeds = [run.seed for run in self.folder.runs() if run.cell == cell]
            raise InputError(f"cell {cell} of {self.name} has no run with seed {seed}; its seeds are {seeds}")
        return folder.load()

    def _table(self, name: str) -> pd.DataFrame:
        if not (self.path / name).exists():
            raise InputError(f"{self.name} has no {name} yet; its launch is under way or was cut off, so run it again")
        return read_parquet(self.path / name)
