"""What a user should know about a launch before it starts, beyond its cost."""

from collections.abc import Iterator

from marketsim.compiled import COMPILED, UNCOMPILED_NOTICE
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.workload import StudyWork, Workload
from marketsim.kind import kind_of


def notices(work: Workload) -> Iterator[str]:
    if work.jobs and not COMPILED:
        yield UNCOMPILED_NOTICE
    if any(job.calls.cost_money and job.calls_to_buy for job in work.jobs):
        if work.studies[0].config.gateway.replay_only:
            yield "gateway.replay_only is on, so nothing is bought, and runs that lack an answer stay unfinished."
        elif not work.workspace.exists:
            yield f"Nothing is here yet: a launch makes {work.workspace.results}, with a new cache and ceiling."
    for study in work.studies:
        yield from partly_shadowed(study.config)
        buying = {job.cell: job.config for job in study.jobs if job.calls_to_buy}
        yield from sorted({notice for run in buying.values() for notice in kind_of(run).notices(run)})
        yield from _changes(study)


def partly_shadowed(config: StudyConfig) -> Iterator[str]:
    """Overrides that miss most cells: `llm.share=0.5` on a design of doses changes nothing but its control."""
    for key in (line.partition("=")[0] for line in config.overrides):
        reached = [name for name, cell in config.cells.items() if not cell.sets(key)]
        if key != "provider" and 0 < 2 * len(reached) <= len(config.cells):
            yield f"{key} on the command line reaches only {', '.join(reached[:8])}: the other cells set it themselves."


def _changes(study: StudyWork) -> Iterator[str]:
    name = study.config.study
    if study.folder.sealed:
        if change := study.pending_change():
            yield f"{name} is sealed, so a launch is refused: it would {change}."
        return
    if study.outdated:
        yield f"{name} has {len(study.outdated)} outdated runs, whose settings or code have changed."
    yield from (f"{name} departs from its frozen plan: {change}" for change in study.frozen_plan()[1])
