"""Checks saved runs against their digests, against a fresh simulation, and against the independent replayer."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from marketsim import replayer
from marketsim.config.market import CASH_PER_STEP
from marketsim.config.providers import provider_names
from marketsim.config.run import RunConfig
from marketsim.errors import InputError
from marketsim.exchange.audit import exchange_state
from marketsim.experiments.launch.local_ray import usable_cores
from marketsim.experiments.launch.study_files import outcomes_table
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning.identity import code_fingerprint
from marketsim.experiments.planning.jobs import Job
from marketsim.experiments.planning.replay import replay
from marketsim.experiments.planning.workload import Saved, StudyPlan
from marketsim.messages import BOOKKEEPING_COLUMNS, BOOKKEEPING_OUTCOMES
from marketsim.outcomes import outcomes_version, run_outcomes
from marketsim.simulation.frames import frames_of
from marketsim.simulation.run import Simulation
from marketsim.store.manifest import is_of_this_release, version_that_made
from marketsim.store.runs import FRAME_FILES, Run, RunFolder, file_digest
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace

_PARALLEL_FROM_RUNS = 24


def verify(study: Study) -> Iterator[tuple[str, str | None]]:
    """Yields the name of each run and then of each table, with its first difference or None. Buys nothing."""
    runs, config = study.folder.runs(), study.config
    code = UserCode.of([config], shared_disk=False)
    work = [(run, config.cells[run.cell].config if run.cell in config.cells else None) for run in runs]
    check, sound = partial(_checked, study.folder.workspace, code), True
    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        found = pool.map(check, work, chunksize=4) if len(runs) >= _PARALLEL_FROM_RUNS else map(check, work)
        for run, difference in zip(runs, found, strict=True):
            sound &= difference is None
            yield run.name, difference
    if sound:
        yield from _table_differences(study, runs)


def require_reproduced(workspace: Workspace, name: str, jobs: list[Job], say: Callable[[str], None]) -> None:
    """For a study that extends `name`: the cells that it inherits must come out as they did."""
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
        if difference := digest_difference(run) or _rerun_difference(run, config, workspace, audit=False):
            raise InputError(f"{name}/{run.name} is not reproduced: {difference}")


def comparable(fresh: pd.DataFrame, saved: pd.DataFrame, manifest: dict[str, Any]) -> pd.DataFrame:
    """Without the columns that were added after the release which made the saved table."""
    return fresh if is_of_this_release(manifest) else fresh[[name for name in fresh if name in saved]]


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


def _checked(workspace: Workspace, code: UserCode, work: tuple[RunFolder, RunConfig | None]) -> str | None:
    run, config = work
    if config is None:
        return "its cell is not in design.json"
    code.install()
    damage = digest_difference(run)
    try:
        difference = _rerun_difference(run, config, workspace, audit=True)
    except Exception as error:  # Damaged files raise whatever their readers do.
        return damage or f"{type(error).__name__}: {error}"
    return "; ".join(filter(None, (damage, difference))) or None


def digest_difference(run: RunFolder) -> str | None:
    if (manifest := run.whole_manifest()) is None:
        return "a file is missing or cut off"
    for name, expected in manifest["files"].items():
        if file_digest((run.path / name).read_bytes()) != expected:
            return f"{name} does not have the SHA-256 in its manifest"
    return None


def _rerun_difference(run: RunFolder, config: RunConfig, workspace: Workspace, *, audit: bool) -> str | None:
    saved = run.load()
    if saved.config.result_settings() != config.result_settings() or saved.manifest["seed"] != run.seed:
        return "its settings or its seed are not those of its folder"
    difference = _frames_difference(saved, config, workspace, audit=audit)
    if difference and saved.manifest["code_fingerprint"] != code_fingerprint(config):
        return f"{difference}; the code has changed since, so install {version_that_made(saved.manifest)}"
    return difference


def _frames_difference(saved: Run, config: RunConfig, workspace: Workspace, *, audit: bool) -> str | None:
    simulation = Simulation(config, saved.seed)
    if missed := replay(simulation, workspace).round:
        return f"the cache has no answer to a request of tick {missed[0].draw.tick}"
    fresh = frames_of(simulation, with_events=audit or saved.events is not None)
    for name, file in FRAME_FILES.items():
        if (frame := getattr(saved, name)) is not None:
            again = comparable(getattr(fresh, name), frame, saved.manifest)
            old, new = (one.drop(columns=list(BOOKKEEPING_COLUMNS), errors="ignore") for one in (frame, again))
            if difference := first_difference(old, new):
                return f"{file}, {difference}"
    if not audit or fresh.events is None:
        return None
    redefined = saved.manifest["outcomes_version"] != outcomes_version(config)
    for name, value in run_outcomes(fresh, config).items():
        if name not in BOOKKEEPING_OUTCOMES and saved.outcomes.get(name) != value:
            note = "; the outcomes' definitions have changed since, and a launch recomputes them" * redefined
            return f"outcomes.json, {name}: saved {saved.outcomes.get(name)}, but it should be {value}{note}"
    try:
        rebuilt = replayer.rebuild(fresh.events, CASH_PER_STEP)
    except replayer.ReplayError as error:
        return f"the event log contradicts itself: {error}"
    engine = exchange_state(simulation.exchange)
    differing = [part for part in rebuilt._fields if getattr(rebuilt, part) != getattr(engine, part)]
    return f"the event log does not rebuild the engine's {differing[0]}" if differing else None


def _table_differences(study: Study, runs: list[RunFolder]) -> Iterator[tuple[str, str | None]]:
    from marketsim.analysis.inference.effects import effects_table

    current = {(run.cell, run.seed): Saved.of(run.manifest()) for run in runs}
    if absent := [key for key in study.outcomes[["cell", "seed"]].itertuples(index=False) if tuple(key) not in current]:
        yield study.folder.run(*absent[0]).name, "it is in outcomes.parquet, and its folder is missing"
        return
    outcomes = outcomes_table(StudyPlan(study.config, study.folder, {}, current))
    shared = comparable(outcomes, study.outcomes, runs[0].manifest()) if runs else outcomes
    yield "outcomes.parquet", first_difference(study.outcomes, shared)
    yield "effects.parquet", first_difference(study.effects, effects_table(outcomes, study.config, study.plan), 1e-9)
