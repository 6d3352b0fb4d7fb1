"""`results/data/`: a copy of each declared data file that a study was launched with, named by its SHA-256."""

from collections.abc import Mapping
from pathlib import Path

from marketsim.data_files import data_file
from marketsim.errors import InputError
from marketsim.hashing import file_sha256
from marketsim.store.files import DamagedError, file_digest, write_whole
from marketsim.store.workspace import Workspace


def save_copies(workspace: Workspace, digests: Mapping[str, str]) -> None:
    for name, sha256 in digests.items():
        if not _is_whole(copy := _path(workspace, sha256), sha256):
            if file_digest(content := data_file(name).read_bytes()) != sha256:
                raise InputError(f"the data file {name} changed while the launch was starting")
            write_whole(copy, content)


def saved_files(workspace: Workspace, code: Mapping[str, str], digests: Mapping[str, str]) -> dict[str, bytes]:
    """The user's code and the copies of their data files, by their path."""
    for name, sha256 in digests.items():
        if not _is_whole(copy := _path(workspace, sha256), sha256):
            raise DamagedError(f"{copy}, the saved copy of {name}, is damaged or missing; launch the study again")
    copies = {name: _path(workspace, sha256).read_bytes() for name, sha256 in digests.items()}
    return {path: text.encode() for path, text in code.items()} | copies


def _path(workspace: Workspace, sha256: str) -> Path:
    return workspace.results / "data" / Path(sha256).name


def _is_whole(copy: Path, sha256: str) -> bool:
    return copy.exists() and file_sha256(copy) == sha256
