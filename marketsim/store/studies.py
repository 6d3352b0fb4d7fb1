"""A study's folder."""

import json
import re
import shutil
import uuid
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from marketsim.errors import InputError, nearest
from marketsim.store.files import PARTIAL, require_format
from marketsim.store.runs import Run, RunFolder
from marketsim.store.workspace import Workspace

FORMAT_VERSION = 1


class StudyFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name
        self.path = workspace.runs / name

    def run(self, cell: str, seed: int) -> RunFolder:
        return RunFolder(self.path / cell / f"seed{seed:04d}", cell, seed)

    def runs(self) -> list[RunFolder]:
        found = (path for path in self.path.glob("*/seed*") if re.fullmatch(r"seed\d{4,}", path.name))
        return sorted(
            (self.run(path.parent.name, int(path.name[4:])) for path in found), key=lambda r: (r.cell, r.seed)
        )

    def move_aside(self, runs: list[RunFolder]) -> Path:
        stamp = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:4]}"
        shelf = self.workspace.results / "outdated" / self.name / stamp
        for run in runs:
            (shelf / run.cell).mkdir(parents=True, exist_ok=True)
            shutil.move(run.path, shelf / run.cell / run.path.name)
            if not any(run.path.parent.iterdir()):
                run.path.parent.rmdir()
        return shelf

    def remove_partial_runs(self) -> None:
        for path in self.path.glob(f"*/{PARTIAL}*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


class Study:
    """A study's saved results."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.folder = StudyFolder(workspace, name)
        self.name = name
        self.path = self.folder.path
        known = [path.parent.name for path in workspace.runs.glob("*/design.json")]
        if name not in known:
            raise InputError(f"there is no study {name} in {workspace.runs}; {nearest(name, known)}")
        self.design: dict[str, Any] = json.loads((self.path / "design.json").read_bytes())
        require_format(self.design.get("format_version"), FORMAT_VERSION, self.path)

    def __repr__(self) -> str:
        return f"Study({self.name!r})"

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """One row for each cell and seed."""
        return self._table("outcomes.parquet")

    def run(self, cell: str, seed: int) -> Run:
        if cell not in self.design["cells"]:
            raise InputError(f"{self.name} has no cell {cell}; {nearest(cell, self.design['cells'])}")
        folder = self.folder.run(cell, seed)
        if not folder.path.exists():
            seeds = [run.seed for run in self.folder.runs() if run.cell == cell]
            raise InputError(f"cell {cell} of {self.name} has no run with seed {seed}; its seeds are {seeds}")
        return folder.load()

    def _table(self, name: str) -> pd.DataFrame:
        if not (self.path / name).exists():
            raise InputError(f"{self.name} has no {name} yet; its launch is under way or was cut off, so run it again")
        with (self.path / name).open("rb") as file:
            return pd.read_parquet(file)
