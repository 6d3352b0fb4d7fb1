"""Hydra's part: the grammar of overrides, the config groups, and interpolation."""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import OverrideType, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from marketsim.errors import InputError
from marketsim.experiments.design.conf_files import CURLY_QUOTES, GROUPS, ConfFiles

MAX_SWEEP = 1000
Tree = dict[str, Any]


@dataclass(frozen=True)
class Override:
    key: str
    value: Any
    swept: bool = False


def parse_overrides(lines: Sequence[str], multirun: bool) -> list[list[Override]]:
    """One list of overrides for each point of the sweep. Of two for the same key, the later wins."""
    axes: dict[str, list[Override]] = {}
    for line in lines:
        axis = _axis(line, multirun)
        axes.pop(axis[0].key, None)
        axes[axis[0].key] = axis
    if math.prod(map(len, axes.values())) > MAX_SWEEP:
        raise InputError(f"the sweep has more than {MAX_SWEEP} studies")
    return [list(point) for point in itertools.product(*axes.values())]


def _axis(line: str, multirun: bool) -> list[Override]:
    if "=" not in line and not line.startswith("~"):
        raise InputError(
            f"{line!r} is not key=value, with no spaces around =; a design is chosen as +design={Path(line).stem}"
        )
    try:
        parsed = OverridesParser.create().parse_override(line)
        values = list(itertools.islice(parsed.sweep_iterator(), MAX_SWEEP + 1)) if parsed.is_sweep_override() else []
    except HydraException:
        raise InputError(
            f"the override {line!r} has curly quotes; use straight ones"
            if set(line) & set(CURLY_QUOTES)
            else f"cannot read the override {line!r}; write key=value, with no spaces around =, "
            "and put a value with other characters in inner quotes: \"key='a value'\""
        ) from None
    key = parsed.key_or_group.removesuffix(".name") if parsed.key_or_group == "provider.name" else parsed.key_or_group
    if parsed.type == OverrideType.DEL:
        raise InputError(f"{line} would delete a setting; give it another value instead")
    if not parsed.is_sweep_override():
        return [Override(key, parsed.value())]
    if not multirun or not values:
        raise InputError(
            f"{line} is a sweep, which needs -m and at least one value; "
            "a list is written key=[1,2], and a number with a decimal point"
        )
    return [Override(key, _plain(value), swept=True) for value in values]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


class Composer:
    def __init__(self, files: ConfFiles) -> None:
        self.files = files
        self._options: dict[tuple[str, str], Tree] = {}

    @functools.cached_property
    def defaults(self) -> Tree:
        with self._hydra(self.files.shipped / "config.yaml"):
            return _tree(hydra.compose("config"))

    def design(self, name: str | None) -> tuple[Tree, dict[str, str]]:
        """What the design itself writes, and the option that it leaves chosen in each group."""
        source = self.files.check("design", name) if name else self.files.shipped / "groups.yaml"
        with self._hydra(source):
            overrides = [f"+design@_global_='{name}'"] if name else []
            config = hydra.compose("groups", [*overrides, *self._search_path()], return_hydra_config=True)
            choices = {group: str(config.hydra.runtime.choices[group]) for group in GROUPS}
            with open_dict(config):
                del config["hydra"]
            tree = _tree(config)
        for group, choice in choices.items():
            if isinstance(tree[group], dict):
                tree[group] = _beyond(tree[group], self.option(group, choice))
        return tree, choices

    def option(self, group: str, name: str) -> Tree:
        if (group, name) not in self._options:
            with self._hydra(self.files.check(group, name)):
                tree = _tree(hydra.compose(None, [f"+{group}='{name}'", *self._search_path()]))
            self._options[group, name] = tree.get(group, tree)
            for key in (
                {"provider", "prompt", "cells", "factors"} & tree.get(group, tree).keys() if group == "baseline" else ()
            ):
                raise InputError(f"{key} belongs in a design, not in a baseline ({name}.yaml)")
            if group == "prompt" and "name" not in self.files.own_keys(group, name):
                self._options[group, name]["name"] = name
        return self._options[group, name]

    def _search_path(self) -> list[str]:
        folder = self.files.user
        return [f"hydra.searchpath=[{QuotedString(f'file://{folder}', Quote.single).with_quotes()}]"] if folder else []

    @contextmanager
    def _hydra(self, source: Path) -> Iterator[None]:
        outer = GlobalHydra.instance().hydra  # A caller's own Hydra application may be running.
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_dir(str(self.files.shipped), version_base="1.3"):
                yield
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, TypeError) as error:
            raise InputError(f"{source} cannot be composed: {str(error).splitlines()[0]}") from None
        finally:
            GlobalHydra.instance().hydra = outer


def _beyond(tree: Tree, option: Tree) -> Tree:
    return {key: value for key, value in tree.items() if key not in option or option[key] != value}


def _tree(config: DictConfig, resolve: bool = False) -> Tree:
    tree: Any = OmegaConf.to_container(config, resolve=resolve)
    return dict(tree)


def interpolated(tree: Tree, where: str) -> Tree:
    if "${" not in repr(tree):
        return tree
    if resolver := re.search(r"\$\{[\w.]+:", repr(tree)):
        raise InputError(f"{resolver[0]}...}} would make a run depend on the machine, and could leak a key ({where})")
    try:
        return _tree(OmegaConf.create(tree), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]} ({where})") from None
