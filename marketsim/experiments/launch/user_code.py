"""How another process gets at the user's own Python files, data files and frozen libraries."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from marketsim.config.providers import LibraryProvider
from marketsim.config.study import StudyConfig, code_among
from marketsim.data_files import declare
from marketsim.errors import InputError
from marketsim.store import Workspace
from marketsim.store.data_copies import saved_files
from marketsim.store.libraries import library_content, receive_libraries
from marketsim.user_folders import use_folders, use_saved_files


@dataclass(frozen=True)
class UserCode:
    """It names their folders for a process on this machine, and holds their content for one on a cluster."""

    folders: tuple[str, ...]
    files: dict[str, bytes]
    data_digests: dict[str, str]
    libraries: dict[str, bytes] = field(default_factory=dict)  # By their SHA-256.

    @classmethod
    def of(cls, configs: list[StudyConfig], workspace: Workspace, *, shared_disk: bool) -> Self:
        data = {name: sha256 for config in configs for name, sha256 in config.data_digests.items()}
        libraries = {}
        providers = (
            one for study in configs for cell in study.cells.values() for one in cell.config.providers.values()
        )
        for provider in {one for one in providers if isinstance(one, LibraryProvider)}:
            with suppress(InputError):  # One that is missing is named by each run that needs it.
                libraries[str(provider.sha256)] = library_content(provider, workspace)
        if shared_disk:
            return cls(tuple(folder for config in configs for folder in config.search_path), {}, data, libraries)
        code = {path: text for config in configs for path, text in code_among(config.inputs).items()}
        return cls((), saved_files(workspace, code, data), data, libraries)

    def install(self) -> None:
        if self.folders:
            use_folders(self.folders)
        use_saved_files(self.files)
        receive_libraries(self.libraries)
        with suppress(InputError):  # A file that has changed is named by each run that needs it.
            declare(self.data_digests)
