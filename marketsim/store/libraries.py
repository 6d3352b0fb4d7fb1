"""Frozen libraries, as files in `results/library/`."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from marketsim.config.providers import LibraryProvider
from marketsim.errors import InputError, nearest
from marketsim.store.files import file_digest, parquet_bytes, read_parquet, require_format, write_whole
from marketsim.store.workspace import Workspace

FORMAT_VERSION = 1

_received: dict[str, bytes] = {}


def library_path(workspace: Workspace, name: str) -> Path:
    return workspace.results / "library" / f"{name}.parquet"


def save_library(workspace: Workspace, name: str, decisions: pd.DataFrame) -> Path:
    path = library_path(workspace, name)
    write_whole(path, parquet_bytes(decisions.assign(format_version=FORMAT_VERSION)))
    return path


def with_library(provider: LibraryProvider, workspace: Workspace) -> LibraryProvider:
    """The provider with its library's name and digest filled in."""
    names = sorted(path.stem for path in (workspace.results / "library").glob("*.parquet"))
    if not names:
        raise InputError("provider=library needs a library; make one with `marketsim library build STUDY`")
    name = provider.model or (names[0] if len(names) == 1 else None)
    if name not in names:
        raise InputError(f"provider.model is {name or 'not set'} and must name a library; {nearest(name or '', names)}")
    sha256 = file_digest(library_path(workspace, str(name)).read_bytes())
    return provider.model_copy(update={"model": name, "sha256": sha256})


def library_content(provider: LibraryProvider, workspace: Workspace) -> bytes:
    if provider.sha256 in _received:
        return _received[provider.sha256]
    path = library_path(workspace, str(provider.model))
    if not path.exists() or file_digest(content := path.read_bytes()) != provider.sha256:
        raise InputError(f"{path} is missing, or is no longer the library that this run was planned with")
    return content


def receive_libraries(contents: Mapping[str, bytes]) -> None:
    """A worker is sent the libraries of its launch, by their SHA-256, since it may not have the driver's disk."""
    _received.update(contents)


def load_library(provider: LibraryProvider, workspace: Workspace) -> pd.DataFrame:
    path = library_path(workspace, str(provider.model))
    decisions = read_parquet(path, content=library_content(provider, workspace))
    require_format(int(decisions["format_version"].iloc[0]), FORMAT_VERSION, path)
    return decisions
