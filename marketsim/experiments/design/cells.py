"""A design's `cells` or `factors`, as named patches of settings."""

import itertools
import math
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from marketsim.config.fields import FolderName
from marketsim.config.written_numbers import spelled
from marketsim.errors import InputError
from marketsim.experiments.design.study_names import level_name

MAX_CELLS = 2000
_FOLDER_NAME = TypeAdapter(FolderName)


class CellPatch(NamedTuple):
    settings: dict[str, Any]
    levels: dict[str, str]  # In a factorial, the name of each factor's value.

    def split(self, name: str, names: list[str]) -> tuple[dict[str, Any], str | None]:
        """The cell's own settings, and the cell that it is compared with, which by default is `control`."""
        own = dict(self.settings)
        versus = own.pop("versus", "control" if "control" in names and name != "control" else None)
        return own, None if versus is None else spelled(versus)


def cell_patches(layout: dict[str, Any], source: str, inherited: list[str]) -> dict[str, CellPatch]:
    if len(layout) > 1:
        raise InputError(f"a design has either cells or factors, not both ({source})")
    if inherited and "cells" not in layout:
        raise InputError(f"a design that extends a study names its new cells under `cells` ({source})")
    patches = _factorial(layout["factors"], source) if "factors" in layout else _listed(layout, source)
    for name in patches:
        try:
            _FOLDER_NAME.validate_python(name)
        except ValueError:
            raise InputError(
                f"cells.{name}: a cell names a folder, so use up to 120 letters, digits and _ ({source})"
            ) from None
        if name.endswith((".json", ".parquet", ".html")):
            raise InputError(f"cells.{name}: a cell's name must not look like one of the study's files ({source})")
        if name in inherited:
            raise InputError(f"cells.{name} is already a cell of the study that this one extends ({source})")
    require_distinct([*inherited, *patches], f"{source} has two cells")
    return patches


def require_distinct(names: list[str], problem: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{problem} whose names differ in letter case at most: {seen[name.casefold()]} and {name}")
        seen[name.casefold()] = name


def _listed(layout: dict[str, Any], source: str) -> dict[str, CellPatch]:
    cells = layout.get("cells", {"default": {}})
    if not isinstance(cells, dict) or not 1 <= len(cells) <= MAX_CELLS:
        raise InputError(f"cells must name 1 to {MAX_CELLS:,} cells, as in `control: {{}}` ({source})")
    for name, patch in cells.items():
        if not isinstance(patch, dict | None):
            raise InputError(f"cells.{name} is {patch!r}; it must hold settings, or be {{}} ({source})")
    return {name: CellPatch(patch or {}, {}) for name, patch in cells.items()}


def _factorial(factors: Any, source: str) -> dict[str, CellPatch]:
    """Cells for every combination. A factor is a list of values, or a mapping from names to values."""
    if not (isinstance(factors, dict) and factors and all(isinstance(v, list | dict) and v for v in factors.values())):
        raise InputError(f"factors must map each key to a list of values, as in llm.share: [0, 0.25] ({source})")
    if math.prod(map(len, factors.values())) > MAX_CELLS:
        raise InputError(f"factors gives more than the limit of {MAX_CELLS:,} cells ({source})")
    levels = {key: _levels(key, values, source) for key, values in factors.items()}
    cells: dict[str, CellPatch] = {}
    for labels in itertools.product(*levels.values()):
        name, chosen = "-".join(labels) if cells else "control", dict(zip(levels, labels, strict=True))
        if name in cells:
            raise InputError(f"factors names two cells {name}; name the values, as in {{low: 1, high: 3}} ({source})")
        cells[name] = CellPatch({key: levels[key][label] for key, label in chosen.items()}, chosen)
    return cells


def _levels(key: str, values: list[Any] | dict[str, Any], source: str) -> dict[str, Any]:
    if isinstance(values, dict):
        return values
    named = {level_name(key, value): value for value in values}
    if len(named) < len(values):
        raise InputError(f"factors.{key} has values that are alike; name them, as in {{low: 1, high: 3}} ({source})")
    return named
