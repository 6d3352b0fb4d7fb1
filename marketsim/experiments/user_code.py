"""The user's own Python files, which are saved with a study and sent to a cluster's nodes."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

from marketsim.config.run import RunConfig
from marketsim.config.study import Config
from marketsim.extensions import make_importable, sources, unpack

_PREFIX = "code/"


def code_inputs(configs: Iterable[RunConfig]) -> dict[str, str]:
    """What an installed package provides is left out: it has to be installed wherever it is needed."""
    targets = {
        target
        for config in configs
        for target in (*config.simulating_targets(), *(outcome.target for outcome in config.outcomes.values()))
    }
    return {
        _PREFIX + path: file.read_bytes().decode()
        for target in sorted(targets)
        for path, file in sorted(sources(target).items())
        if "site-packages" not in file.parts
    }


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
