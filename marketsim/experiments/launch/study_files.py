"""Writes a study's own files, which cover all of its current runs on disk."""

import functools
from importlib import import_module, metadata
from pathlib import Path

from marketsim.config.run_settings import RunSettings
from marketsim.data_files import declare
from marketsim.experiments.launch.outcomes_table import cell_labels, outcomes_table
from marketsim.experiments.launch.pairing import pair_the_rest
from marketsim.experiments.launch.study_flags import study_flags
from marketsim.experiments.planning import StudyWork
from marketsim.experiments.planning.identity import outcomes_version
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.hashing import digest
from marketsim.kind import Outcomes
from marketsim.kind.outcomes import outcomes_of
from marketsim.release import release_digest
from marketsim.store import RunFolder, SavedDesign, Study, StudyFolder
from marketsim.store.files import json_bytes, parquet_bytes, write_whole
from marketsim.store.study_folder import TABLES, StudyState
from marketsim.store.twins import readable_twins, twins_digest


def write_plan(work: StudyWork) -> None:
    """Freezes the plan, or notes how this launch departs from it."""
    frozen, _ = work.frozen_plan()
    if frozen != work.folder.plan():
        write_whole(work.folder.path / "plan.json", json_bytes(frozen.model_dump(mode="json")))
    if (state := work.folder.readable_state()).stamp and not state.is_of_this_release:
        # Until they are written again, its tables are stale.
        work.folder.write_state(state.model_copy(update={"stamp": None}))


def write_design(work: StudyWork) -> None:
    SavedDesign.of(work.config, work.identities, cell_labels(work.config)).write(work.folder.path / "design.json")


def refresh_outcomes(work: StudyWork) -> int:
    """Recomputes, from the runs' frames, the outcomes that other code defined. Returns how many runs changed."""
    stale, changed = set(work.stale_outcomes()), 0
    older = [key for key, run in work.current.items() if run.recomputed or key in work.saved.older]
    keys = sorted(stale if work.folder.readable_state().is_of_this_release else stale.union(older))
    runs = [(work.folder.run(cell, seed), work.config.cells[cell].config) for cell, seed in keys]
    for (run, settings), outcomes in zip(runs, mapped(functools.partial(_outcomes, work.folder), runs), strict=True):
        if (run.cell, run.seed) in stale or outcomes != run.outcomes():
            run.replace_outcomes(outcomes, outcomes_version(settings))
            summary = RunSummary.of(run.manifest(), outcomes, run.signature(), work.identities[run.cell])
            work.current[run.cell, run.seed] = summary._replace(pairing=work.current[run.cell, run.seed].pairing)
            changed += 1
    return changed


def _outcomes(folder: StudyFolder, run: tuple[RunFolder, RunSettings]) -> Outcomes:
    saved, settings = run
    declare(settings.data_digests)  # This may be a new process, in which no run has done so.
    return outcomes_of(folder.frames(saved), settings)


def load_libraries() -> None:
    """Those that `write_results` would otherwise wait for."""
    for name in ("marketsim.analysis.report", "statsmodels.stats.multitest", "matplotlib.figure"):
        import_module(name)


def write_results(work: StudyWork) -> None:
    """Writes the tables and the report, unless nothing that they are made from has changed."""
    folder, config, state = work.folder, work.config, work.folder.readable_state()
    missing = [name for name in (*TABLES, "report.html") if not (folder.path / name).exists()]
    is_whole = not (missing or folder.damaged_files())
    if work.stays_as_stored:
        if not is_whole or (work.redefined and not folder.sealed):
            from marketsim.analysis.report import write_report

            write_report(Study(folder.workspace, folder.name))
        return
    inputs = config.model_dump(mode="json", include={"cells", "hypotheses", "targets", "definitions"})
    runs = sorted([*(run.stamp for run in work.current.values()), *work.unsolved])
    twins = readable_twins(folder.path, plan := folder.plan())
    stamp = digest([release_digest(), inputs, str(plan), runs, twins_digest(twins)])
    if state.stamp == stamp and is_whole:
        return
    # These libraries are slow to load, and a launch with nothing to do needs none of them.
    from marketsim.analysis.inference.calibration import ranked_cells
    from marketsim.analysis.inference.effects import effects_table
    from marketsim.analysis.report import refresh_paper_files, write_report

    pair_the_rest(config, folder, work.current)
    outcomes, study = outcomes_table(config, work.current), Study(folder.workspace, folder.name)
    flags = study_flags(work, outcomes)
    folder.write_state(state.model_copy(update={"flags": flags, "stamp": None}))
    write_whole(folder.path / "outcomes.parquet", parquet_bytes(outcomes))
    write_whole(folder.path / "effects.parquet", parquet_bytes(effects_table(outcomes, config, study.plan, twins)))
    state = StudyState(flags=flags, release=release_digest(), version=metadata.version("marketsim"))
    folder.write_state(state)
    if config.targets and len(outcomes):
        ranking = ranked_cells(outcomes, config.targets).to_csv(index=False).encode()
        write_whole(calibration_path(study), ranking)
    else:
        calibration_path(study).unlink(missing_ok=True)
    write_report(study)
    refresh_paper_files(study)
    folder.write_state(state.model_copy(update={"stamp": stamp}))


def calibration_path(study: Study) -> Path:
    return study.folder.workspace.results / "calibration" / f"{study.name}.csv"
