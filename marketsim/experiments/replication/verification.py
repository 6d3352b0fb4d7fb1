"""`marketsim verify`: checks saved runs against their digests and a new simulation, and the tables against the runs."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from marketsim.config.run_settings import RunSettings
from marketsim.experiments.launch.outcomes_table import outcomes_table
from marketsim.experiments.launch.pairing import pair_the_rest
from marketsim.experiments.planning.differences import replay_difference, table_difference, without_new_columns
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.replay import replay
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.experiments.replication.twin_checks import twin_checks
from marketsim.gateway.cache_check import require_whole_cache
from marketsim.kind import kind_of
from marketsim.kind.outcomes import outcomes_of
from marketsim.messages import BOOKKEEPING_OUTCOMES
from marketsim.store import Manifest, RunFolder, Study, Workspace
from marketsim.store.twins import read_twins


class Check(NamedTuple):
    name: str  # That of a run or of a table.
    difference: str | None = None
    made_by: str | None = None
    """The other release that made it, if its files are intact and so that may be the cause of the difference."""


def verify(study: Study) -> Iterator[Check]:
    """Checks each run and then each table. It buys nothing."""
    runs, sound = study.folder.runs(), True
    if any(cell.config.calls_model for cell in study.config.cells.values()):
        require_whole_cache(study.folder.workspace)
    _opened.cache_clear()
    study.use_own_files()
    for check in mapped(functools.partial(_checked, study.folder.workspace, study.name), runs):
        sound &= check.difference is None
        yield check
    for check in map(Check._make, twin_checks(study)):
        sound &= check.difference is None
        yield check
    if sound:
        yield from _checked_tables(study, runs)


@functools.cache
def _opened(workspace: Workspace, name: str) -> Study:
    (study := Study(workspace, name)).use_own_files()
    return study


def _checked(workspace: Workspace, name: str, run: RunFolder) -> Check:
    study, damage = _opened(workspace, name), run.damage()
    if run.cell not in study.design.cells:
        return Check(run.name, "its cell is not in design.json")
    try:
        difference = _difference(run, run.manifest(), study.config.cells[run.cell].config, workspace)
    except Exception as error:  # Damaged files raise whatever their readers do.
        difference = None if damage else f"{type(error).__name__}: {error}"
    if damage:
        return Check(run.name, "; ".join(filter(None, (damage, difference))))
    manifest = run.manifest()
    return Check(run.name, difference, None if manifest.is_of_this_release else manifest.made_by)


def _difference(run: RunFolder, manifest: Manifest, settings: RunSettings, workspace: Workspace) -> str | None:
    is_of_cell = manifest.config_hash == settings.hash or not manifest.is_of_this_release
    if not (is_of_cell and settings.may_replay(run.settings()) and manifest.seed == run.seed):
        return "its settings or its seed are not those of its folder"
    replayed = replay(settings, run.seed, workspace)
    if difference := replay_difference(
        run.frames(manifest), manifest.frame_digests, replayed, allow_new_columns=not manifest.is_of_this_release
    ):
        return difference
    saved, fresh, slack = run.outcomes(), replayed.run.finished, kind_of(settings).tolerance
    for name, value in outcomes_of(fresh.frames, settings).items():
        is_new = name not in saved and not manifest.is_of_this_release
        if name not in BOOKKEEPING_OUTCOMES and not is_new and not _agree(saved.get(name), value, slack):
            return f"outcomes.json, {name}: saved {saved.get(name)}, but it should be {value}"
    return fresh.audit() if fresh.audit else None


def _agree(saved: float | None, fresh: float | None, slack: float) -> bool:
    if saved is None or fresh is None or not slack:
        return saved == fresh
    return math.isclose(saved, fresh, rel_tol=slack, abs_tol=slack)


def _checked_tables(study: Study, runs: list[RunFolder]) -> Iterator[Check]:
    from marketsim.analysis.inference.effects import effects_table

    if damaged := study.folder.damaged_files():
        yield from (Check(name, "it is damaged") for name in damaged)
        return
    current = {(run.cell, run.seed): summary for run in runs if (summary := RunSummary.read(run))}
    if absent := [key for key in study.outcomes[["cell", "seed"]].itertuples(index=False) if tuple(key) not in current]:
        yield Check(study.folder.run(*absent[0]).name, "it is in outcomes.parquet, and its folder is missing")
        return
    made_by = None if study.folder.state().is_of_this_release else runs[0].manifest().made_by
    pair_the_rest(study.config, study.folder, current)
    outcomes = outcomes_table(study.config, current)
    outcomes = without_new_columns(outcomes, study.outcomes) if made_by else outcomes
    yield Check("outcomes.parquet", table_difference(study.outcomes, outcomes), made_by)
    effects = effects_table(outcomes, study.config, study.plan, read_twins(study.path, study.plan))
    effects = without_new_columns(effects, study.effects) if made_by else effects
    yield Check("effects.parquet", table_difference(study.effects, effects, tolerance=1e-9), made_by)
