"""Writes a study's own files, which cover all of its current runs on disk."""

from pathlib import Path

from marketsim.experiments.launch.outcomes_table import cell_labels, outcomes_table
from marketsim.experiments.launch.study_flags import study_flags
from marketsim.experiments.planning import StudyWork
from marketsim.experiments.planning.identity import outcomes_version, package_digest
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.hashing import digest
from marketsim.kind.outcomes import outcomes_of
from marketsim.store import SavedDesign, Study
from marketsim.store.files import json_bytes, parquet_bytes, write_whole
from marketsim.store.studies import StudyState


def write_design(work: StudyWork) -> None:
    """It also freezes the plan, or notes how this launch departs from it."""
    frozen, _ = work.frozen_plan()
    if frozen != work.folder.plan():
        write_whole(work.folder.path / "plan.json", json_bytes(frozen.model_dump(mode="json")))
    SavedDesign.of(work.config, work.identities, cell_labels(work.config)).write(work.folder.path / "design.json")


def refresh_outcomes(work: StudyWork) -> int:
    """Recomputes, from the saved frames, the outcomes that another version defined. Returns how many runs had any."""
    for cell, seed in (stale := work.stale_outcomes()):
        run, settings = work.folder.run(cell, seed), work.config.cells[cell].config
        run.replace_outcomes(outcomes_of(run.load().frames, settings), outcomes_version(settings))
        work.current[cell, seed] = RunSummary.of(run.manifest())
    return len(stale)


def write_results(work: StudyWork) -> None:
    """Writes the tables and the report, unless nothing that they are made from has changed."""
    folder, config = work.folder, work.config
    inputs = config.model_dump(mode="json", include={"cells", "hypotheses", "targets", "definitions"})
    stamp = digest([package_digest(), inputs, str(folder.plan()), sorted(run.stamp for run in work.current.values())])
    names = ("outcomes.parquet", "effects.parquet", "report.html")
    if folder.state().stamp == stamp and all((folder.path / name).exists() for name in names):
        return
    # These libraries are slow to load, and a launch with nothing to do needs none of them.
    from marketsim.analysis.inference.calibration import ranked_cells
    from marketsim.analysis.inference.effects import effects_table
    from marketsim.analysis.report import refresh_paper_files, write_report

    outcomes, study = outcomes_table(config, folder, work.current), Study(folder.workspace, folder.name)
    flags = study_flags(work, outcomes)
    folder.write_state(StudyState(flags=flags))
    write_whole(folder.path / "outcomes.parquet", parquet_bytes(outcomes))
    write_whole(folder.path / "effects.parquet", parquet_bytes(effects_table(outcomes, config, study.plan)))
    if config.targets and len(outcomes):
        ranking = ranked_cells(outcomes, config.targets).to_csv(index=False).encode()
        write_whole(calibration_path(study), ranking)
    else:
        calibration_path(study).unlink(missing_ok=True)
    write_report(study)
    refresh_paper_files(study)
    folder.write_state(StudyState(flags=flags, stamp=stamp))


def calibration_path(study: Study) -> Path:
    return study.folder.workspace.results / "calibration" / f"{study.name}.csv"
