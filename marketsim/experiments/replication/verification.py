"""`marketsim verify`: checks saved runs against their digests and a new simulation, and the tables against the runs."""

import functools
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from marketsim.experiments.launch.local_ray import usable_cores
from marketsim.experiments.launch.outcomes_table import outcomes_table
from marketsim.experiments.launch.rerun import comparable, first_difference, rerun_difference
from marketsim.store import RunFolder, Study, Workspace
from marketsim.user_folders import use_saved_code

_PARALLEL_FROM_RUNS = 24


def verify(study: Study) -> Iterator[tuple[str, str | None]]:
    """Yields the name of each run and then of each table, with its first difference or None. It buys nothing."""
    runs, sound = study.folder.runs(), True
    with ProcessPoolExecutor(usable_cores(), multiprocessing.get_context("spawn")) as pool:
        if len(runs) >= _PARALLEL_FROM_RUNS:
            found = pool.map(
                functools.partial(_checked_elsewhere, study.folder.workspace, study.name), runs, chunksize=4
            )
        else:
            found = (_checked(study, run) for run in runs)
        for run, difference in zip(runs, found, strict=True):
            sound &= difference is None
            yield run.name, difference
    if sound:
        yield from _table_differences(study, runs)


_study_of_this_process = functools.cache(Study)


def _checked_elsewhere(workspace: Workspace, study: str, run: RunFolder) -> str | None:
    return _checked(_study_of_this_process(workspace, study), run)


def _checked(study: Study, run: RunFolder) -> str | None:
    if run.cell not in study.design.cells:
        return "its cell is not in design.json"
    use_saved_code(study.design.code)
    damage, settings = run.damage(), study.config.cells[run.cell].config
    try:
        difference = rerun_difference(run, settings, study.folder.workspace, audit=True)
    except Exception as error:  # Damaged files raise whatever their readers do.
        return damage or f"{type(error).__name__}: {error}"
    return "; ".join(filter(None, (damage, difference))) or None


def _table_differences(study: Study, runs: list[RunFolder]) -> Iterator[tuple[str, str | None]]:
    from marketsim.analysis.inference.effects import effects_table

    current = {(run.cell, run.seed) for run in runs}
    if absent := [key for key in study.outcomes[["cell", "seed"]].itertuples(index=False) if tuple(key) not in current]:
        yield study.folder.run(*absent[0]).name, "it is in outcomes.parquet, and its folder is missing"
        return
    outcomes = outcomes_table(study.config, study.folder, current)
    shared = comparable(outcomes, study.outcomes, runs[0].manifest()) if runs else outcomes
    yield "outcomes.parquet", first_difference(study.outcomes, shared)
    yield "effects.parquet", first_difference(study.effects, effects_table(outcomes, study.config, study.plan), 1e-9)
