"""Writes that either happen whole or leave what was there."""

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

Record = TypeVar("Record", bound=BaseModel)


class DamagedError(InputError):
    """A file that marketsim wrote no longer holds what it should."""


def write_whole(path: Path, content: bytes) -> None:
    partial = _partial_beside(path)
    _write_durably(partial, content)
    partial.replace(path)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    partial = _partial_beside(folder)
    partial.mkdir()
    try:
        for name, content in files.items():
            _write_durably(partial / name, content)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def json_bytes(data: object) -> bytes:
    return json.dumps(data, indent=1, allow_nan=False).encode() + b"\n"


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), buffer)
    return buffer.getvalue()


def read_parquet(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """Through Arrow's own file: its threads abort the interpreter if they still hold one of Python's at exit."""
    with pa.OSFile(bytes(path)) as file:
        frame: pd.DataFrame = pq.ParquetFile(file).read(columns, use_threads=False).to_pandas(use_threads=False)
    return frame


def require_format(found: object, known: int, what: object) -> None:
    if not isinstance(found, int) or found > known:
        raise InputError(f"{what} has format version {found}, and this marketsim reads up to {known}; upgrade it")


def read_record(record: type[Record], content: bytes, known_version: int, place: object) -> Record:
    """The format version is checked first, since a later format may differ in any way."""
    try:
        data = dict(json.loads(content))
    except (ValueError, TypeError):
        raise DamagedError(f"{place} is damaged: it is not a JSON object") from None
    require_format(data.get("format_version"), known_version, place)
    try:
        return record.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise DamagedError(f"{place} is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL}{uuid.uuid4().hex}")


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
