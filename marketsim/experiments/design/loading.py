"""From a design and overrides to validated studies."""

from collections.abc import Sequence
from pathlib import Path

from marketsim.config.run import RunConfig
from marketsim.config.study import Cell, Config
from marketsim.config.trees import within
from marketsim.config.validation import validated
from marketsim.errors import InputError, nearest
from marketsim.experiments.design.cell_checks import CellChecker
from marketsim.experiments.design.cells import CellPatch, cell_patches, require_distinct
from marketsim.experiments.design.composition import Composer, Override, Tree, interpolated, parse_overrides
from marketsim.experiments.design.conf_files import ConfFiles
from marketsim.experiments.design.layers import RUN_KEYS, Layers
from marketsim.experiments.design.naming import study_name
from marketsim.experiments.design.study_checks import check_size, check_study
from marketsim.experiments.launch.user_code import code_inputs, definitions, saved_code_folder
from marketsim.extensions import make_importable
from marketsim.store.workspace import Workspace

_DERIVED_KEYS = ("study", "design", "overrides", "search_path", "planned_seeds", "inputs", "definitions")


def load_studies(lines: Sequence[str], config_dir: Path | None = None, multirun: bool = False) -> list[Config]:
    composer = Composer(ConfFiles(config_dir))
    studies, runs = [], 0
    for point in parse_overrides(lines, multirun):
        studies.append(_Design(composer, point, Workspace.find()).config(runs))
        runs += len(studies[-1].cells) * len(studies[-1].seed_list)
    require_distinct([config.study for config in studies], "the sweep gives two studies")
    return studies


class _Design:
    def __init__(self, composer: Composer, overrides: list[Override], workspace: Workspace) -> None:
        self._files = composer.files
        self._overrides = [override for override in overrides if override.key != "design"]
        self._design = next((override for override in overrides if override.key == "design"), None)
        self._name = str(self._design.value).removesuffix(".yaml") if self._design else None
        self._layers = layers = Layers(composer, self._name, self._overrides, workspace)
        user = composer.files.user
        folders = [*([user / "design", user] if user else []), Path.cwd()]
        self._checker = CellChecker(workspace, folders)
        self._search_path = (*map(str, folders), *([saved_code_folder(layers.parent.config)] if layers.parent else []))
        make_importable(self._search_path)

    def config(self, earlier_runs: int) -> Config:
        layers, tree = self._layers, self._layers.shared()
        for key in tree:
            if key in ("cells", "factors"):
                raise InputError(f"{key} can only be given in a design file, under a heading of its own")
            if key in _DERIVED_KEYS:
                raise InputError(f"{key} is not a setting; a study is named with `name` ({layers.origin(key)})")
        config = validated(Config, interpolated(tree, layers.source), layers.origin)
        inherited = self._inherited_cells()
        patches = cell_patches(layers.layout, layers.source, list(inherited))
        check_size(len(inherited) + len(patches), len(config.seed_list), earlier_runs)
        cells = inherited | {name: self._cell(name, patch, [*inherited, *patches]) for name, patch in patches.items()}
        conf = {f"conf/{path}": text for path, text in self._files.users_files().items()}
        config = config.model_copy(
            update={
                "study": self._study(config),
                "design": self._name,
                "overrides": tuple(f"{override.key}={override.value}" for override in self._overrides),
                "planned_seeds": self._planned_seeds(tree),
                "search_path": self._search_path,
                "inputs": conf | code_inputs(cell.config for cell in cells.values()),
                "definitions": definitions([cell.config for cell in cells.values()]),
                "cells": cells,
            }
        )
        check_study(config, self._overrides, layers.origin)
        return config

    def _planned_seeds(self, shared: Tree) -> tuple[int, ...]:
        """Those of the design file, whatever the command line chose; none if it names none."""
        designed = self._layers.designed()
        if "seeds" not in designed:
            return ()
        tree = interpolated(shared | {key: designed[key] for key in ("seeds", "first_seed")}, self._layers.source)
        return tuple(validated(Config, tree, lambda _: self._layers.source).seed_list)

    def _inherited_cells(self) -> dict[str, Cell]:
        parent, cells = self._layers.parent, {}
        for name, cell in parent.config.cells.items() if parent else ():
            settings = self._layers.inherited(cell.config.model_dump(mode="json"))
            config = self._checker.with_providers(
                validated(RunConfig, settings, self._layers.origin), self._layers.origin
            )
            cells[name] = cell.model_copy(update={"config": config, "inherited": True})
        return cells

    def _cell(self, name: str, patch: CellPatch, names: list[str]) -> Cell:
        layers, own = self._layers, dict(patch.settings)
        versus = own.pop("versus", "control" if "control" in names and name != "control" else None)
        try:
            tree, keys = layers.cell(own)
        except InputError as error:
            raise InputError(f"cells.{name}: {error} ({layers.source})") from None

        def origin(key: str) -> str:
            mine = not key or any(within(key, given) or within(given, key) for given in keys)
            return f"{layers.source}, cell {name}" if mine and self._name else layers.origin(key)

        written = {key.partition(".")[0] for key in own}
        for key in written & Config.model_fields.keys() - set(RUN_KEYS):
            raise InputError(f"{key} belongs to the whole study, so it goes at the top of the file ({origin('')})")
        settings = {key: value for key, value in interpolated(tree, origin("")).items() if key in (*RUN_KEYS, *written)}
        config = self._checker.completed(validated(RunConfig, settings, origin), origin)
        if versus is not None and (str(versus) not in names or versus == name):
            hint = nearest(str(versus), set(names) - {name})
            raise InputError(f"versus is {versus!r}, which is not another cell; {hint} ({origin('')})")
        return Cell(
            config=config, versus=None if versus is None else str(versus), keys=tuple(keys), levels=patch.levels
        )

    def _study(self, config: Config) -> str:
        named = [
            override
            for override in self._overrides
            if override.key != "name"
            and (override.swept or (not config.name and self._layers.changes_results(override)))
        ]
        if config.name and self._design and self._design.swept:
            named.append(self._design)
        return study_name(config.name or self._name or "default", named)
