"""How another process gets at the user's own Python files."""

from dataclasses import dataclass
from typing import Self

from marketsim.config.study import StudyConfig, code_among
from marketsim.user_folders import use_folders, use_saved_code


@dataclass(frozen=True)
class UserCode:
    """It names their folders for a process on this machine, and holds their text for one on a cluster."""

    folders: tuple[str, ...]
    files: dict[str, str]

    @classmethod
    def of(cls, configs: list[StudyConfig], *, shared_disk: bool) -> Self:
        if shared_disk:
            return cls(tuple(folder for config in configs for folder in config.search_path), {})
        return cls((), {path: text for config in configs for path, text in code_among(config.inputs).items()})

    def install(self) -> None:
        if self.folders:
            use_folders(self.folders)
        use_saved_code(self.files)
