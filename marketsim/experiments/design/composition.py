"""Hydra's part in reading a design: the search path, the defaults lists, the merging of files, and interpolation."""

import functools
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from marketsim.config.trees import merged
from marketsim.config.written_numbers import with_spellings
from marketsim.errors import InputError
from marketsim.experiments.design.conf_files import GROUPS, ConfFiles

PRIMARY = "config"
Tree = dict[str, Any]


class GroupSettings(NamedTuple):
    """What one file of a design says about the baseline, the provider and the prompt."""

    chosen: frozenset[str]  # The groups in which its `defaults` choose an option.
    written: Tree  # What it writes under their names.


@dataclass(frozen=True)
class WrittenDesign:
    """What a design's files say, and nothing that comes from a default."""

    settings: Tree  # All but the groups, with the files merged.
    by_file: list[GroupSettings]  # These are in the order in which Hydra merges the files.
    options: dict[str, str]  # The option that each group is left with.


class Composer:
    """It has a loader of its own, so it does not disturb a Hydra application from which marketsim is called."""

    def __init__(self, files: ConfFiles) -> None:
        self.files = files
        self.loader = _loader(files.shipped, files.user)
        self._options: dict[tuple[str, str], Tree] = {}

    def shipped_file(self, name: str) -> Tree:
        """The settings of a file at the top of the shipped `conf/`."""
        return _shipped_file(self.files.shipped, name)

    def design(self, name: str | None) -> WrittenDesign:
        """Hydra says which files make up the design. They are merged apart from the options that they choose."""
        source = self.files.check("design", name) if name else self.files.shipped / f"{PRIMARY}.yaml"
        words = self.files.words("design", name) if name else ()
        settings, by_file = OmegaConf.create(), []
        with _explained(source):
            listed = self.loader.compute_defaults_list(PRIMARY, hydra_overrides(name, {}), RunMode.RUN)
            options = {group: str(listed.overrides.known_choices[group]) for group in GROUPS}
            # The design's own files follow all those that Hydra would list without it.
            without = (
                self.loader.compute_defaults_list(PRIMARY, hydra_overrides(None, options), RunMode.RUN)
                if name
                else listed
            )
            for entry in listed.defaults[len(without.defaults) :]:
                content, chosen = self._load(entry)
                of_groups = {key: content.pop(key) for key in list(content) if key.partition(".")[0] in GROUPS}
                by_file.append(GroupSettings(chosen, merged({}, with_spellings(of_groups, words))))
                settings.merge_with(content)
        return WrittenDesign(with_spellings(_plain(settings), words), by_file, options)

    def option(self, group: str, name: str) -> Tree:
        if (group, name) not in self._options:
            path = self.files.check(group, name)
            user = None if path.parent.parent == self.files.shipped else self.files.user
            with _explained(path):
                tree = (_composed if user else _composed_once)(self.files.shipped, user, group, name)
            tree = with_spellings(tree.get(group, tree), self.files.words(group, name))
            if group == "baseline" and (misplaced := {"provider", "prompt", "cells", "factors"} & tree.keys()):
                raise InputError(f"{min(misplaced)} belongs in a design, not in a baseline ({name}.yaml)")
            if group == "prompt" and "name" not in self.files.own_keys(group, name):
                tree["name"] = name
            self._options[group, name] = tree
        return self._options[group, name]

    def _load(self, entry: ResultDefault) -> tuple[Tree, frozenset[str]]:
        """A file's settings, under the package that Hydra gives it, and the groups in which it chooses an option."""
        loaded = self.loader.repository.load_config(str(entry.config_path))
        assert loaded is not None
        content = _plain(loaded.config)
        for key in reversed(entry.package.split(".")) if entry.package else ():
            content = {key: content}
        overriding = (one for one in loaded.defaults_list or () if isinstance(one, GroupDefault) and one.override)
        return content, frozenset(str(one.group).lstrip("/") for one in overriding)


def hydra_overrides(design: str | None, options: Mapping[str, str]) -> list[str]:
    """A design is put at the top of the tree, so that its file needs no `# @package` line."""
    return [*([f"+design@_global_='{design}'"] if design else []), *(f"{key}='{one}'" for key, one in options.items())]


def interpolated(tree: Tree, where: str) -> Tree:
    if "${" not in repr(tree):
        return tree
    if resolver := re.search(r"\$\{[\w.]+:", repr(tree)):
        raise InputError(f"{resolver[0]}...}} would make a run depend on the machine, and could leak a key ({where})")
    try:
        return _plain(OmegaConf.create(tree, flags={"allow_objects": True}), resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]} ({where})") from None


def _loader(shipped: Path, user: Path | None) -> ConfigLoaderImpl:
    setup_globals()
    search_path = create_config_search_path(f"file://{shipped}")
    if user:
        search_path.prepend("command-line", f"file://{user}", SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def _composed(shipped: Path, user: Path | None, group: str, name: str) -> Tree:
    config = _loader(shipped, user).load_configuration(None, [f"+{group}='{name}'"], RunMode.RUN, from_shell=False)
    return {key: value for key, value in _plain(config).items() if key != "hydra"}


_composed_once = functools.cache(_composed)  # A shipped file does not change while marketsim runs.


@functools.cache
def _shipped_file(shipped: Path, name: str) -> Tree:
    return {key: one for key, one in _plain(OmegaConf.load(shipped / f"{name}.yaml")).items() if key != "defaults"}


@contextmanager
def _explained(source: Path) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{source} cannot be composed: {str(error).splitlines()[0]}") from None


def _plain(config: Any, resolve: bool = False) -> Tree:
    tree: Any = OmegaConf.to_container(config, resolve=resolve)
    return dict(tree)
