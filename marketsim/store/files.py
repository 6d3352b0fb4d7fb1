"""Writes that either happen whole or leave what was there."""

import hashlib
import io
import json
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from marketsim.errors import InputError

PARTIAL = ".partial-"
_HOW_TO_RESTORE = 'restore it, or see "Damage" in docs/recovery.md'

Record = TypeVar("Record", bound=BaseModel)

_empty_frames: dict[tuple[object, ...], bytes] = {}


class DamagedError(InputError):
    """A file that marketsim wrote no longer holds what it should."""


def write_whole(path: Path, content: bytes) -> None:
    partial = _partial_beside(path)
    try:
        _write_durably(partial, content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_folder(folder: Path, files: Mapping[str, bytes], *, durably: bool = True) -> None:
    """Unless it is written durably, a power cut soon after may leave its files cut off."""
    write = _write_durably if durably else Path.write_bytes
    partial = _partial_beside(folder)
    partial.mkdir()
    try:
        for name, content in files.items():
            write(partial / name, content)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def json_bytes(data: object) -> bytes:
    return json.dumps(data, indent=1, allow_nan=False).encode() + b"\n"


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    if len(frame):
        return _encoded(frame)
    # A run without LLM traders has two empty frames, whose many columns take as long to encode as its trades.
    if (columns := (*frame.columns, *frame.dtypes)) not in _empty_frames:
        _empty_frames[columns] = _encoded(frame)
    return _empty_frames[columns]


def _encoded(frame: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), buffer)
    return buffer.getvalue()


def read_parquet(path: Path, columns: list[str] | None = None, content: bytes | None = None) -> pd.DataFrame:
    """`content` is that of the file, if it has been read already."""
    # Arrow's threads abort the interpreter if they still hold one of Python's own files at exit.
    with pa.OSFile(bytes(path)) if content is None else pa.BufferReader(content) as file:
        try:
            frame: pd.DataFrame = pq.ParquetFile(file).read(columns, use_threads=False).to_pandas(use_threads=False)
        except (pa.ArrowInvalid, OSError):
            raise DamagedError(f"{path} is damaged: it is not a whole Parquet file; {_HOW_TO_RESTORE}") from None
    return frame


def require_format(found: object, known: int, what: object) -> None:
    if not isinstance(found, int) or found > known:
        raise InputError(f"{what} has format version {found}, and this marketsim reads up to {known}; upgrade it")


def read_record(record: type[Record], content: bytes, known_version: int, place: object) -> Record:
    """The format version is checked first, since a later format may differ in any way."""
    try:
        data = dict(json.loads(content))
    except (ValueError, TypeError):
        raise DamagedError(f"{place} is damaged: it is not a JSON object; {_HOW_TO_RESTORE}") from None
    require_format(data.get("format_version"), known_version, place)
    try:
        return record.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise DamagedError(f"{place} is damaged: {problem}; {_HOW_TO_RESTORE}") from None


def _partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL}{uuid.uuid4().hex}")


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
