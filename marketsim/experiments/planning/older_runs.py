"""Replays a run that another release made, to learn whether this one still gives it."""

from enum import Enum, auto
from typing import NamedTuple

from marketsim.config.run_settings import RunSettings
from marketsim.experiments.planning.differences import replay_difference
from marketsim.experiments.planning.replay import replay
from marketsim.store import RunFolder, Workspace
from marketsim.store.files import DamagedError


class Replayed(Enum):
    IDENTICALLY = auto()
    UNDER_OLD_SETTINGS = auto()  # The user has edited or dropped its cell, or a shipped file has changed.
    DIFFERENTLY = auto()  # Or too little of it is left to tell.


class OlderRun(NamedTuple):
    folder: RunFolder
    settings: RunSettings | None  # Those of its cell now, if the design still has that.


def replayed(workspace: Workspace, run: OlderRun) -> Replayed:
    """A damaged run is judged by the frames that are intact."""
    if (now := run.settings) is None:
        return Replayed.UNDER_OLD_SETTINGS
    frames, saved = run.folder.intact_frames(), run.folder.intact_settings()
    digests = manifest.frame_digests if (manifest := run.folder.readable_manifest()) else {}

    def gives_them(settings: RunSettings) -> bool:
        if not (frames or digests):
            return False
        again = replay(settings, run.folder.seed, workspace)
        return replay_difference(frames, digests, again, allow_new_columns=True) is None

    try:
        if (saved is None or now.may_replay(saved)) and gives_them(now):
            return Replayed.IDENTICALLY
        before = type(now).model_validate(saved)
        if before.hash != now.hash and gives_them(before):
            return Replayed.UNDER_OLD_SETTINGS
    except (DamagedError, OSError):
        raise
    except Exception:  # If it is the new run that fails, it will do so again when it is made, and is named then.
        return Replayed.DIFFERENTLY
    return Replayed.DIFFERENTLY
