"""The frames of a run that was launched with `output.frames=false`: their digests, and how they are made again."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from marketsim.config.run_settings import RunSettings
from marketsim.errors import InputError, described
from marketsim.kind.saved_run import NotReplayableError
from marketsim.messages import BOOKKEEPING_COLUMNS
from marketsim.store.free_runs import finish_free_run
from marketsim.store.manifest import Manifest
from marketsim.store.workspace import Workspace

Frames = Mapping[str, pd.DataFrame]
Digests = Mapping[str, Mapping[str, str]]
"""By frame and column, so that a later release may add columns, and a difference can be named."""


def frame_digests(frames: Frames) -> dict[str, dict[str, str]]:
    return {
        name: {str(key): _digest(column) for key, column in frame.items() if key not in BOOKKEEPING_COLUMNS}
        for name, frame in frames.items()
    }


def digest_difference(saved: Digests, frames: Frames) -> str | None:
    for name, columns in saved.items():
        for key, digest in columns.items():
            if key not in frames.get(name, ()) or _digest(frames[name][key]) != digest:
                return f"{name}, column {key}: it does not have the digest in manifest.json"
    return None


def _digest(column: pd.Series) -> str:
    """It depends on the values, and not on how pandas or Parquet lays them out."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "biuf":
        codes, values = pd.factorize(column.array)
        content = json.dumps(values.tolist(), default=str).encode() + codes.astype("<i8").tobytes()
    elif column.dtype.kind == "f":
        numbers = column.to_numpy("<f8")
        content = np.where(np.isnan(numbers), np.nan, numbers).tobytes()  # Processors differ in the sign of NaN.
    else:
        content = column.to_numpy("<i8").tobytes()
    return hashlib.sha256(content).hexdigest()[:16]


def rebuilt_frames(manifest: Manifest, settings: RunSettings, workspace: Workspace) -> dict[str, pd.DataFrame]:
    """Runs it again, with the user's code that this process has. Frames that lack their digests are never returned."""
    try:
        frames = finish_free_run(settings, manifest.seed, workspace).frames
        obstacle = digest_difference(manifest.frame_digests, frames)
    except Exception as error:  # Saved code may raise anything under a later release.
        obstacle = str(error) if isinstance(error, InputError) else f"its replay failed with {described(error)}"
    if obstacle:
        advice = "" if manifest.is_of_this_release else f"; use {manifest.made_by}"
        raise NotReplayableError(
            f"seed {manifest.seed} of {manifest.study}/{manifest.cell} was saved without its frames, and they cannot "
            f"be rebuilt ({obstacle}){advice}"
        )
    return {name: frames[name].reset_index(drop=True) for name in manifest.frame_digests}


class FramesOnRequest(Mapping[str, pd.DataFrame]):
    """They are made when the first is asked for, so that a run's outcomes and settings open without a replay."""

    def __init__(self, names: list[str], make: Callable[[], Frames]) -> None:
        self._names = names
        self._make = make

    @functools.cached_property
    def _frames(self) -> Frames:
        return self._make()

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._frames[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
