"""From a design and overrides to validated studies. Later wins: baseline, design, command line, cell."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from marketsim.config.fields import FolderName
from marketsim.config.llm import OPERATIONAL
from marketsim.config.messages import validated
from marketsim.config.run import RunConfig
from marketsim.config.study import Cell, Config
from marketsim.errors import InputError, nearest
from marketsim.experiments.cell_checks import checked_cell
from marketsim.experiments.composition import Composer, Override, Tree, interpolated, parse_overrides
from marketsim.experiments.conf_files import GROUPS, ConfFiles
from marketsim.experiments.naming import MAX_CELLS, factorial, study_name
from marketsim.experiments.trees import leaves, lookup, merged, within
from marketsim.outcomes import outcome_names

MAX_RUNS = 1_000_000
_RUN_KEYS = tuple(RunConfig.model_fields)
_DERIVED_KEYS = ("study", "design", "overrides", "search_path")


def load_studies(lines: Sequence[str], config_dir: Path | None = None, multirun: bool = False) -> list[Config]:
    composer = Composer(ConfFiles(config_dir))
    user = composer.files.user
    search_path = tuple(str(folder) for folder in ([user / "design", user] if user else []) + [Path.cwd()])
    sys.path.extend(folder for folder in search_path if folder not in sys.path)
    studies = [_Design(composer, point).config(search_path) for point in parse_overrides(lines, multirun)]
    _require_distinct([config.study for config in studies], "the sweep gives two studies")
    return studies


class _Design:
    def __init__(self, composer: Composer, overrides: list[Override]) -> None:
        self._composer = composer
        self._overrides = [override for override in overrides if override.key != "design"]
        self._design = next((override for override in overrides if override.key == "design"), None)
        self._name = str(self._design.value).removesuffix(".yaml") if self._design else None
        self._source = f"{self._name}.yaml" if self._name else "the defaults"
        self._choices = {
            o.key: str(o.value) for o in self._overrides if o.key in GROUPS and not isinstance(o.value, dict)
        }
        self._values = [override for override in self._overrides if override.key not in self._choices]

        written, chosen = composer.design(self._name)
        self._layout = {key: written.pop(key) for key in ("cells", "factors") if key in written}
        self._written = merged({}, written)
        designed = {group: self._choose(group, chosen[group], self._written.pop(group)) for group in GROUPS}
        self._designed_provider = designed["provider"]
        self._groups = designed | {group: composer.option(group, name) for group, name in self._choices.items()}
        if designed["provider"].get("name") == self._choices.get("provider"):
            self._groups["provider"] = designed["provider"]  # Naming the design's own provider changes nothing.
        self._changed_groups = {group for group in GROUPS if self._groups[group] != designed[group]}

    def config(self, search_path: tuple[str, ...]) -> Config:
        tree = self._tree(self._groups["baseline"], self._values)
        for key in tree:
            if key in ("cells", "factors"):
                raise InputError(f"{key} can only be given in a design file, under a heading of its own")
            if key in _DERIVED_KEYS:
                raise InputError(f"{key} is not a setting; a study is named with `name` ({self._origin(key)})")
        config = validated(Config, interpolated(tree, self._source), self._origin)
        patches = self._patches()
        cells = {name: self._cell(name, patches, tree) for name in patches}
        self._check_study(config, cells)
        lines = tuple(f"{override.key}={override.value}" for override in self._overrides)
        derived = {"study": self._study(config), "design": self._name, "overrides": lines, "search_path": search_path}
        return config.model_copy(update={**derived, "cells": cells})

    def _tree(self, baseline: Tree, values: list[Override]) -> Tree:
        tree: Tree = merged(baseline, {group: self._groups[group] for group in ("provider", "prompt")} | self._written)
        for override in values:
            tree = merged(tree, {override.key: override.value})
        return tree

    def _choose(self, group: str, current: Tree, patch: Any) -> Tree:
        """A name chooses another option of the group, and a mapping adjusts the current one."""
        if isinstance(patch, str):
            return (
                current if group == "provider" and patch == current.get("name") else self._composer.option(group, patch)
            )
        if not isinstance(patch, dict):
            raise InputError(
                f"{group} is {patch!r}; it must be a name, or settings as in {{key: value}} ({self._source})"
            )
        if group == "provider" and patch.get("name", current.get("name")) != current.get("name"):
            current = self._composer.option(group, str(patch["name"]))
        adjusted: Tree = merged(current, patch)
        return adjusted

    def _patches(self) -> dict[str, Tree]:
        if len(self._layout) > 1:
            raise InputError(f"a design has either cells or factors, not both ({self._source})")
        patches = self._layout.get("cells", {"default": {}})
        if "factors" in self._layout:
            patches = factorial(self._layout["factors"], self._source)
        if not isinstance(patches, dict) or not 1 <= len(patches) <= MAX_CELLS:
            raise InputError(f"cells must name 1 to {MAX_CELLS} cells, as in `control: {{}}` ({self._source})")
        for name, patch in patches.items():
            try:
                TypeAdapter(FolderName).validate_python(name)
            except ValueError:
                raise InputError(
                    f"cells.{name}: a cell names a folder, so use letters, digits and _ ({self._source})"
                ) from None
            if name.endswith((".json", ".parquet", ".html")):
                raise InputError(
                    f"cells.{name}: a cell's name must not look like one of the study's files ({self._source})"
                )
            if not isinstance(patch, dict | None):
                raise InputError(f"cells.{name} is {patch!r}; it must hold settings, or be {{}} ({self._source})")
        _require_distinct(list(patches), f"{self._source} has two cells")
        return {name: patch or {} for name, patch in patches.items()}

    def _cell(self, name: str, patches: dict[str, Tree], shared: Tree) -> Cell:
        patch = dict(patches[name])
        versus = patch.pop("versus", "control" if "control" in patches and name != "control" else None)
        keys = [key for key, _ in leaves(patch)]

        def origin(key: str) -> str:
            own = not key or any(within(key, given) or within(given, key) for given in keys)
            return f"{self._source}, cell {name}" if own and self._name else self._origin(key)

        if "baseline" in patch:
            shared = self._tree(self._composer.option("baseline", str(patch.pop("baseline"))), self._values)
        groups = merged(
            {}, {key: patch.pop(key) for key in list(patch) if key.partition(".")[0] in ("provider", "prompt")}
        )
        if "provider" in groups and self._is_replaced(groups["provider"]):
            del groups["provider"]
            keys = [key for key in keys if not within(key, "provider")]
        own = {group: self._choose(group, shared[group], value) for group, value in groups.items()}
        tree = interpolated(merged(shared, patch) | own, origin(""))
        written = {key.partition(".")[0] for key in patch}
        settings = {key: value for key, value in tree.items() if key in _RUN_KEYS or key in written}
        config = checked_cell(validated(RunConfig, settings, origin), origin)
        if versus is not None and (str(versus) not in patches or versus == name):
            hint = nearest(str(versus), set(patches) - {name})
            raise InputError(f"versus is {versus!r}, which is not another cell; {hint} ({origin('')})")
        return Cell(config=config, versus=None if versus is None else str(versus), keys=tuple(keys))

    def _is_replaced(self, cell_provider: Any) -> bool:
        """provider= on the command line reaches every cell, so that provider=mock never spends."""
        if "provider" not in self._choices:
            return False
        return self._choose("provider", self._designed_provider, cell_provider).get("name") != self._choices["provider"]

    def _check_study(self, config: Config, cells: dict[str, Cell]) -> None:
        for name in config.only or ():
            if name not in cells:
                raise InputError(
                    f"only names {name}, which is not a cell; {nearest(name, cells)} ({self._origin('only')})"
                )
        if len(cells) * len(config.seed_list) > MAX_RUNS:
            raise InputError(
                f"{len(cells)} cells x {len(config.seed_list)} seeds is over the limit of {MAX_RUNS:,} runs"
            )
        known = {name for cell in cells.values() for name in outcome_names(cell.config)}
        for name in config.targets:
            if name not in known:
                raise InputError(f"targets.{name} is not an outcome; {nearest(name, known)} ({self._source})")
        for override in self._overrides:
            for key, _ in leaves(override.value, override.key):
                if key != "provider" and all(self._shadows(cell, key, config) for cell in cells.values()):
                    raise InputError(f"{key} on the command line has no effect: every cell of {self._source} sets it")

    @staticmethod
    def _shadows(cell: Cell, key: str, config: Config) -> bool:
        if within(key, "provider") and cell.config.provider.name != config.provider.name:
            return True
        return any(within(key, own) for own in cell.keys if own != "provider")

    def _study(self, config: Config) -> str:
        before = self._tree(self._groups["baseline"], [])

        def changes_results(override: Override) -> bool:
            if override.key in self._choices:
                return override.key in self._changed_groups
            return any(
                key.partition(".")[0] in _RUN_KEYS
                and not any(within(key, f"provider.{name}") for name in OPERATIONAL)
                and lookup(before, key) != value
                for key, value in leaves(override.value, override.key)
            )

        named = [
            o for o in self._overrides if o.key != "name" and (o.swept or (not config.name and changes_results(o)))
        ]
        if config.name and self._design and self._design.swept:
            named.append(self._design)
        return study_name(config.name or self._name or "default", named)

    def _origin(self, key: str) -> str:
        given = any(within(key, o.key) or within(o.key, key) for o in self._values)
        return "command line" if given else self._source


def _require_distinct(names: list[str], problem: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if name.casefold() in seen:
            raise InputError(f"{problem} whose names differ in letter case at most: {seen[name.casefold()]} and {name}")
        seen[name.casefold()] = name
