"""Where a saved run or table first differs from the one that the installed code makes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from marketsim.experiments.planning.replay import Replay
from marketsim.kind import kind_of
from marketsim.messages import BOOKKEEPING_COLUMNS, BOOKKEEPING_OUTCOMES
from marketsim.messages.deferred import FREE_PROVIDERS
from marketsim.store.runs import frame_file
from marketsim.store.unsaved_frames import Digests, digest_difference


def replay_difference(
    saved: Mapping[str, pd.DataFrame], digests: Digests, replayed: Replay, *, allow_new_columns: bool
) -> str | None:
    """`saved` has the run's frames, and `digests` stands for any others."""
    if replayed.unanswered:
        return f"the cache has no answer to a request of tick {replayed.unanswered[0].draw.tick}"
    fresh, slack = replayed.run.finished, kind_of(replayed.run.settings).tolerance
    for name, frame in saved.items():
        again = fresh.event_log() if name == "events" and fresh.event_log else fresh.frames[name]
        if name == "decisions" and allow_new_columns:
            _adopt_prompt_records(again, frame)
        again = again.reset_index(drop=True)
        pair = frame, without_new_columns(again, frame) if allow_new_columns else again
        old, new = (one.drop(columns=list(BOOKKEEPING_COLUMNS), errors="ignore") for one in pair)
        if difference := first_difference(old, new, slack=slack):
            return f"{frame_file(name)}, {difference}"
    return digest_difference(digests, fresh.frames)


def _adopt_prompt_records(fresh: pd.DataFrame, saved: pd.DataFrame) -> None:
    """Earlier releases recorded the digest and the length of a prompt that the mock or a library did not read.

    Neither has any part in the run. The replay takes them over in place, so that its outcomes agree as well.
    """
    if len(fresh) != len(saved) or "provider" not in fresh:
        return
    unread = fresh["provider"].isin(FREE_PROVIDERS)
    for name in {"prompt_hash", "input_tokens"} & {*fresh} & {*saved}:
        unrecorded = unread & (fresh[name].isna() if name == "prompt_hash" else fresh[name] == 0)
        fresh[name] = fresh[name].mask(unrecorded, saved[name].set_axis(fresh.index))


def table_difference(
    saved: pd.DataFrame, fresh: pd.DataFrame, *, tolerance: float = 0.0, slack: float = 0.0
) -> str | None:
    """Of a study's table. A run that was redone from the cache has bought nothing, so its bookkeeping is left out."""
    pair = (table.drop(columns=list(BOOKKEEPING_OUTCOMES), errors="ignore") for table in (saved, fresh))
    return first_difference(*pair, tolerance=tolerance, slack=slack)


def without_new_columns(fresh: pd.DataFrame, saved: pd.DataFrame) -> pd.DataFrame:
    """A later release may add columns, and put them in another order."""
    return fresh[[name for name in saved if name in fresh]]


def first_difference(
    saved: pd.DataFrame, fresh: pd.DataFrame, *, tolerance: float = 0.0, slack: float = 0.0
) -> str | None:
    """`tolerance` is relative. `slack` is a kind's own tolerance, which also holds for numbers that are nearly 0."""
    if list(saved.columns) != list(fresh.columns):
        return f"its columns differ ({', '.join(sorted(set(saved.columns) ^ set(fresh.columns))) or 'in order'})"
    rows = min(len(saved), len(fresh))
    differing = []
    for name in saved.columns:
        old, new = saved[name].iloc[:rows], fresh[name].iloc[:rows]
        if old.equals(new):
            continue
        same = (old.to_numpy(object) == new.to_numpy(object)) | (old.isna().to_numpy() & new.isna().to_numpy())
        if (tolerance or slack) and old.dtype.kind == new.dtype.kind == "f":
            same |= np.isclose(old, new, rtol=max(tolerance, slack), atol=max(tolerance**2, slack))
        differing += [(int(row), name) for row in np.flatnonzero(~same)[:1]]
    if differing:
        row, name = min(differing, key=lambda found: found[0])
        return f"row {row}, column {name}: saved {saved[name].iloc[row]}, but it should be {fresh[name].iloc[row]}"
    return None if len(saved) == len(fresh) else f"row {rows}: it has {len(saved)} rows, and should have {len(fresh)}"
