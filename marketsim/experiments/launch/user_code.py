"""The user's own Python files, which are saved with a study and sent to a cluster's nodes."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from marketsim.config.run import RunConfig
from marketsim.config.study import Config
from marketsim.extensions import definition_digest, make_importable, sources, unpack
from marketsim.outcomes.definitions import built_in_definition
from marketsim.outcomes.run import built_in_names

_PREFIX = "code/"


def code_inputs(configs: Iterable[RunConfig]) -> dict[str, str]:
    """What an installed package provides is left out: it has to be installed wherever it is needed."""
    return {
        _PREFIX + path: file.read_bytes().decode()
        for target in _targets(configs)
        for path, file in sorted(sources(target).items())
        if "site-packages" not in file.parts
    }


def definitions(configs: list[RunConfig]) -> dict[str, str]:
    """A digest for each built-in outcome, and for each class and function of the user's own."""
    outcomes = {name for config in configs for name in built_in_names(config)}
    return {
        **{name: built_in_definition(name) for name in sorted(outcomes)},
        **{target: definition_digest(target) for target in _targets(configs) if sources(target)},
    }


def _targets(configs: Iterable[RunConfig]) -> list[str]:
    return sorted({target for config in configs for target in config.all_targets()})


def saved_code(config: Config) -> dict[str, str]:
    return {path.removeprefix(_PREFIX): text for path, text in config.inputs.items() if path.startswith(_PREFIX)}


def saved_code_folder(config: Config) -> str:
    return unpack(saved_code(config))


@dataclass(frozen=True)
class UserCode:
    """How another process gets at the user's files: by their folders on this machine, or else by their text."""

    folders: tuple[str, ...]
    files: dict[str, str]

    @classmethod
    def of(cls, configs: list[Config], *, shared_disk: bool) -> "UserCode":
        if shared_disk:
            return cls(tuple(dict.fromkeys(folder for config in configs for folder in config.search_path)), {})
        return cls((), {path: text for config in configs for path, text in saved_code(config).items()})

    def install(self) -> None:
        make_importable(self.folders)
        if self.files and (folder := unpack(self.files)) not in sys.path:
            sys.path.insert(0, folder)
