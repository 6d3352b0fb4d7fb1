"""`design.json`: every setting of a study and of its cells, as of its last launch."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from marketsim.config.run_settings import ORDER_BOOK, is_own_kind
from marketsim.config.saved_settings import as_saved
from marketsim.config.study import Cell, StudyConfig, code_among
from marketsim.kind import Kind, load_kind
from marketsim.store.files import json_bytes, read_record, write_whole
from marketsim.user_folders import use_saved_files

FORMAT_VERSION = 1


class SavedCell(BaseModel):
    model_config = ConfigDict(frozen=True)

    versus: str | None
    keys: tuple[str, ...]
    levels: dict[str, str]
    inherited: bool
    identity: str
    labels: dict[str, Any]
    settings: dict[str, Any]


class SavedDesign(BaseModel):
    """The settings stay plain data until `config` is asked for, since validating thousands of cells takes seconds."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    study: str
    design: str | None
    settings: dict[str, Any]  # Those of the study, and beside them those that every cell starts from.
    cells: dict[str, SavedCell]

    @classmethod
    def of(cls, config: StudyConfig, identities: Mapping[str, str], labels: Mapping[str, dict[str, Any]]) -> Self:
        """Addresses and folders belong to a machine and not to the study, so they are left out."""
        cells = {
            name: SavedCell(
                **cell.model_dump(exclude={"config"}),
                identity=identities[name],
                labels=labels[name],
                settings=cell.config.model_dump(mode="json"),
            )
            for name, cell in config.cells.items()
        }
        settings = {
            **config.run.model_dump(mode="json"),
            **config.model_dump(mode="json", exclude={"run", "cells", "search_path"}),
            "ray": {"address": None, "workers": None},
            "tracking": {"uri": None},
            "overrides": [line for line in config.overrides if not line.startswith(("ray", "tracking"))],
        }
        return cls(study=config.study, design=config.design, settings=settings, cells=cells)

    @classmethod
    def read(cls, path: Path) -> Self:
        return read_record(cls, path.read_bytes(), FORMAT_VERSION, path)

    def write(self, path: Path) -> None:
        write_whole(path, json_bytes(self.model_dump(mode="json")))

    @property
    def overrides(self) -> list[str]:
        return list(self.settings["overrides"])

    @property
    def code(self) -> dict[str, str]:
        """The text of the user's own Python files, by their importable path."""
        return code_among(self.settings["inputs"])

    @property
    def data_digests(self) -> dict[str, str]:
        """Those of the declared data files, by their path."""
        files = (file for cell in self.cells.values() for file in cell.settings.get("data_files", ()))
        return {file["path"]: file["sha256"] for file in files}

    @property
    def run_settings(self) -> dict[str, Any]:
        """Those that every cell starts from."""
        return {key: value for key, value in self.settings.items() if key not in StudyConfig.model_fields}

    @property
    def kind_name(self) -> str:
        return str(self.settings.get("kind", ORDER_BOOK))

    def kind(self) -> Kind:
        """A kind of the user's own is imported from the code that was saved with the study."""
        if is_own_kind(self.kind_name):
            use_saved_files({path: text.encode() for path, text in self.code.items()})
        return load_kind(self.kind_name)

    def config(self) -> StudyConfig:
        validate = functools.partial(as_saved, self.kind().settings)
        cells = {
            name: Cell(config=validate(cell.settings), **cell.model_dump(include=set(Cell.model_fields)))
            for name, cell in self.cells.items()
        }
        own = {key: value for key, value in self.settings.items() if key in StudyConfig.model_fields}
        return as_saved(StudyConfig, own | {"run": validate(self.run_settings), "cells": cells})
