"""What a user should know about a launch before it starts, beyond its cost."""

from collections.abc import Iterator

from marketsim.experiments.design.study_checks import partly_shadowed
from marketsim.experiments.launch.study_files import pending_change
from marketsim.experiments.planning.workload import Plan, StudyPlan
from marketsim.llm.prompt_checks import untold_rules


def notices(plan: Plan) -> Iterator[str]:
    if any(job.paid and job.calls_to_buy for job in plan.jobs):
        if plan.studies[0].config.gateway.replay_only:
            yield "gateway.replay_only is on, so nothing is bought, and runs that lack an answer stay unfinished."
        elif not plan.workspace.exists:
            yield f"Nothing is here yet: a launch makes {plan.workspace.results}, with a new cache and ceiling."
    for study in plan.studies:
        name = study.config.study
        yield from partly_shadowed(study.config)
        yield from _silent_prompts(study)
        if study.folder.sealed:
            if change := pending_change(study):
                yield f"{name} is sealed, so a launch is refused: it would {change}."
            continue
        if study.outdated:
            yield f"{name} has {len(study.outdated)} outdated runs, whose settings or code have changed."
        yield from (f"{name} departs from its frozen plan: {change}" for change in study.frozen()[1])


def _silent_prompts(study: StudyPlan) -> list[str]:
    runs = {job.cell: job.config for job in study.jobs if job.calls_to_buy}
    untold = {(run.prompt.name, rule) for run in runs.values() for rule in untold_rules(run)}
    return [
        f"The prompt {name} does not tell a model of {rule}, which bind it; see `further_rules` in docs/prompts.md."
        for name, rule in sorted(untold)
    ]
