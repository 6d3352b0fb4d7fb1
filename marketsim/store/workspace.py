"""Where results live."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from marketsim.errors import InputError
from marketsim.store.files import write_whole

FORMAT_VERSION = 1
_MARKER = "marketsim.json"


@dataclass(frozen=True)
class Workspace:
    """A folder with `results/`, `mlruns/` and `.env` in it."""

    root: Path

    @classmethod
    def find(cls) -> Self:
        """The nearest at or above the working directory, so that a subfolder gets no ceiling of its own."""
        here = Path.cwd()
        for folder in (here, *here.parents):
            if (folder / "results" / _MARKER).exists() or (folder / "results/spend/ledger.db").exists():
                return cls(folder)
        return cls(here)

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def runs(self) -> Path:
        return self.results / "runs"

    @property
    def cache(self) -> Path:
        return self.results / "cache"

    @property
    def spend(self) -> Path:
        return self.results / "spend"

    @property
    def mlruns(self) -> Path:
        return self.root / "mlruns"

    @property
    def exists(self) -> bool:
        return (self.results / _MARKER).exists()

    def create(self) -> None:
        if not self.exists:
            write_whole(self.results / _MARKER, json.dumps({"format_version": FORMAT_VERSION}).encode())

    def study_lock(self, study: str) -> AbstractContextManager[None]:
        return self.lock(f"study-{study}", f"another launch is running {study}")

    @contextmanager
    def lock(self, name: str, holder: str) -> Iterator[None]:
        """Holds a lock that the operating system frees if this process dies."""
        (self.results / "locks").mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.results / "locks" / f"{name}.lock", thread_local=False)
        try:
            lock.acquire(timeout=5)  # The gateway of a killed launch outlives it by a few seconds.
        except Timeout:
            raise InputError(f"{holder} in {self.results}; wait for it to end") from None
        try:
            yield
        finally:
            lock.release()
