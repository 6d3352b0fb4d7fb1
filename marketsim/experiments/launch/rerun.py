"""Makes a saved run again from the cache, and finds where it differs from what was saved."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from marketsim.config.providers import provider_names
from marketsim.config.run_settings import RunSettings
from marketsim.errors import InputError
from marketsim.experiments.planning import Job
from marketsim.experiments.planning.identity import code_fingerprint, outcomes_version
from marketsim.experiments.planning.replay import replay
from marketsim.kind import Run
from marketsim.kind.outcomes import outcomes_of
from marketsim.messages import BOOKKEEPING_COLUMNS, BOOKKEEPING_OUTCOMES
from marketsim.store import Manifest, RunFolder, Study, Workspace
from marketsim.store.runs import frame_file


def require_reproduced(workspace: Workspace, name: str, jobs: list[Job], say: Callable[[str], None]) -> None:
    """Checks that the cells which a study inherits from the study `name` still come out as they did."""
    if not (workspace.runs / name).exists():  # A replication package holds the inherited cells' answers itself.
        return
    parent = Study(workspace, name)
    same = set()
    for cell, config in {job.cell: job.config for job in jobs}.items():
        before = parent.config.cells[cell].config
        if config.hash == before.hash:
            same.add(cell)
        elif provider_names(config.providers.values()) == provider_names(before.providers.values()):
            raise InputError(f"{name}/{cell} cannot be replayed: its provider's own code or library has changed since")
    old = [
        (run, job.config)
        for job in jobs
        if job.cell in same and (run := parent.folder.run(job.cell, job.seed)).path.exists()
    ]
    say(f"Replaying {len(old)} runs of {name}, to check that the installed code still reproduces them.")
    for run, config in old:
        if difference := run.damage() or rerun_difference(run, config, workspace, audit=False):
            raise InputError(f"{name}/{run.name} is not reproduced: {difference}")


def comparable(fresh: pd.DataFrame, saved: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The fresh table, without the columns that were added after the release which made the saved table."""
    return fresh if manifest.is_of_this_release else fresh[[name for name in fresh if name in saved]]


def first_difference(saved: pd.DataFrame, fresh: pd.DataFrame, tolerance: float = 0.0) -> str | None:
    if list(saved.columns) != list(fresh.columns):
        return f"its columns differ ({', '.join(sorted(set(saved.columns) ^ set(fresh.columns))) or 'in order'})"
    rows = min(len(saved), len(fresh))
    differing = []
    for name in saved.columns:
        old, new = saved[name].iloc[:rows], fresh[name].iloc[:rows]
        if old.equals(new):
            continue
        same = (old.to_numpy(object) == new.to_numpy(object)) | (old.isna().to_numpy() & new.isna().to_numpy())
        if tolerance and old.dtype.kind == new.dtype.kind == "f":
            same |= np.isclose(old, new, rtol=tolerance, atol=tolerance**2)
        differing += [(int(row), name) for row in np.flatnonzero(~same)[:1]]
    if differing:
        row, name = min(differing, key=lambda found: found[0])
        return f"row {row}, column {name}: saved {saved[name].iloc[row]}, but it should be {fresh[name].iloc[row]}"
    return None if len(saved) == len(fresh) else f"row {rows}: it has {len(saved)} rows, and should have {len(fresh)}"


def rerun_difference(folder: RunFolder, settings: RunSettings, workspace: Workspace, *, audit: bool) -> str | None:
    """The first difference in the frames. With `audit`, the outcomes and the kind's own check count too."""
    saved, manifest = folder.load(), folder.manifest()
    if saved.config.result_settings() != settings.result_settings() or manifest.seed != folder.seed:
        return "its settings or its seed are not those of its folder"
    difference = _difference(saved, manifest, settings, workspace, audit=audit)
    if difference and manifest.code_fingerprint != code_fingerprint(settings):
        return f"{difference}; the code has changed since, so install {manifest.made_by}"
    return difference


def _difference(
    saved: Run, manifest: Manifest, settings: RunSettings, workspace: Workspace, *, audit: bool
) -> str | None:
    replayed = replay(settings, saved.seed, workspace)
    if replayed.unanswered:
        return f"the cache has no answer to a request of tick {replayed.unanswered[0].draw.tick}"
    fresh = replayed.run.finished
    for name, frame in saved.frames.items():
        again = fresh.event_log() if name == "events" and fresh.event_log else fresh.frames[name]
        pair = frame, comparable(again.reset_index(drop=True), frame, manifest)
        old, new = (one.drop(columns=list(BOOKKEEPING_COLUMNS), errors="ignore") for one in pair)
        if difference := first_difference(old, new):
            return f"{frame_file(name)}, {difference}"
    if not audit:
        return None
    for name, value in outcomes_of(fresh.frames, settings).items():
        if name not in BOOKKEEPING_OUTCOMES and saved.outcomes.get(name) != value:
            difference = f"outcomes.json, {name}: saved {saved.outcomes.get(name)}, but it should be {value}"
            if manifest.outcomes_version != outcomes_version(settings):
                return f"{difference}; the outcomes' definitions have changed since, and a launch recomputes them"
            return difference
    return fresh.audit() if fresh.audit else None
