"""What a user should know about a launch before it starts, beyond its cost."""

from collections.abc import Iterator

from marketsim.experiments.plan import Plan
from marketsim.experiments.study_checks import partly_shadowed
from marketsim.experiments.study_files import pending_change


def notices(plan: Plan) -> Iterator[str]:
    if any(job.paid and job.calls_to_buy for job in plan.jobs):
        if plan.studies[0].config.gateway.replay_only:
            yield "gateway.replay_only is on, so nothing is bought, and runs that lack an answer stay unfinished."
        elif not plan.workspace.exists:
            yield f"Nothing is here yet: a launch makes {plan.workspace.results}, with a new cache and ceiling."
    for study in plan.studies:
        name = study.config.study
        yield from partly_shadowed(study.config)
        if study.folder.sealed:
            if change := pending_change(study):
                yield f"{name} is sealed, so a launch is refused: it would {change}."
            continue
        if study.outdated:
            yield f"{name} has {len(study.outdated)} outdated runs, whose settings or code have changed."
        yield from (f"{name} departs from its frozen plan: {change}" for change in study.frozen()[1])
