"""What a user should know about a launch before it starts, beyond its cost."""

from collections.abc import Iterator

from marketsim.compiled import COMPILED, UNCOMPILED_NOTICE
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.study_work import StudyWork
from marketsim.experiments.planning.workload import Workload
from marketsim.gateway.spend_notices import spend_notices
from marketsim.kind import kind_of
from marketsim.store.databases import shared_disk_notice

_NAMED_RUNS = 10


def notices(work: Workload) -> Iterator[str]:
    if work.jobs and not COMPILED:
        yield UNCOMPILED_NOTICE
    if any(job.calls.cost_money and job.calls_to_buy for job in work.jobs):
        if work.studies[0].config.gateway.replay_only:
            yield "gateway.replay_only is on, so nothing is bought, and runs that lack an answer stay unfinished."
        else:
            yield from spend_notices(work.workspace, work.studies[0].config.gateway.ceiling_usd)
    if work.jobs and (shared := shared_disk_notice(work.workspace.results)):
        yield shared
    for study in work.studies:
        yield from partly_shadowed(study.config)
        buying = {job.cell: job.config for job in study.jobs if job.calls_to_buy}
        yield from sorted({notice for run in buying.values() for notice in kind_of(run).notices(run)})
        yield from _changes(study)
        yield from _about_twins(study)


def partly_shadowed(config: StudyConfig) -> Iterator[str]:
    """Overrides that miss most cells: `llm.share=0.5` on a design of doses changes nothing but its control."""
    for key in (line.partition("=")[0] for line in config.overrides):
        reached = [name for name, cell in config.cells.items() if not cell.sets(key)]
        if key != "provider" and 0 < 2 * len(reached) <= len(config.cells):
            yield f"{key} on the command line reaches only {', '.join(reached[:8])}: the other cells set it themselves."


def _about_twins(study: StudyWork) -> Iterator[str]:
    if not study.concerns_twins:
        return
    config, plan = study.config, study.frozen_plan()[0]
    if config.adjust != bool(plan.adjust):
        state, kept = ("true", "unadjusted") if config.adjust else ("false", "adjusted")
        yield f"adjust is {state}, but the frozen plan of {config.study} is {kept}, and so its results stay {kept}."
    elif (frozen := study.folder.plan()) and frozen.adjustment_change(config) and not plan.adjustment_change(config):
        yield f"{config.study} has no results yet, so its plan is frozen anew with this design's adjust and twins."
    if study.twin_work.is_put_off:
        yield f"{config.study} is a dry run of the mock on a few seeds, so its free twins are not made yet."
    tested = (config.cells[cell].config for one in config.hypotheses.values() for cell in one.weights)
    if plan.adjust and not any(run.calls_model for run in tested):
        yield f"adjust changes nothing in {config.study}, which has no hypothesis about a cell with a model."


def _changes(study: StudyWork) -> Iterator[str]:
    name, saved = study.config.study, study.saved
    for (cell, seed), damage in list(saved.damaged.items())[:_NAMED_RUNS]:
        yield f"{name}/{study.folder.run(cell, seed).name} is damaged ({damage}), and is made again."
    yield from (f"{study.folder.path / file} is damaged." for file in study.folder.damaged_files())
    if saved.replayed:
        yield f"{name} has {len(saved.replayed):,} runs of another marketsim, which this one replays identically."
    if study.folder.sealed and study.pending_change:
        yield f"{name} is sealed, so a launch is refused: it would {study.pending_change}."
    elif study.stays_as_stored:
        if study.redefined:
            yield f"This marketsim has redefined {study.redefined} since {name} was stored."
    else:
        if outdated := len(saved.outdated):
            yield f"{name} has {outdated} outdated runs, whose settings or code have changed."
        yield from (f"{name} departs from its frozen plan: {change}" for change in study.frozen_plan()[1])
