"""Digests of data and of source code."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def digest(data: object) -> str:
    """SHA-256 of the canonical JSON of `data`."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def source_digest(files: Iterable[Path]) -> str:
    """The same for the same code, wherever it is installed and whatever its line endings."""
    return digest(sorted(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() for file in files))[:16]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
