"""What a launch may do to a sealed study, and what it may do to a paid one only if the user agrees."""

from collections.abc import Callable

from marketsim.errors import InputError
from marketsim.experiments.planning import Estimate, Job, StudyWork, Workload
from marketsim.experiments.planning.paid_runs import needing_consent
from marketsim.store.study_folder import TABLES
from marketsim.store.twins import TWINS

Agrees = Callable[[str, str], bool]
"""Takes a sentence on what is at stake, and a question."""


def refuse_change_of_sealed(study: StudyWork) -> None:
    name = study.config.study
    if not (study.folder.sealed and study.pending_change):
        return
    if damaged := {*TABLES, "state.json"} & set(study.folder.damaged_files()):
        raise InputError(
            f"{study.folder.path / min(damaged)} is damaged; the study is sealed, so copy it from its export"
        )
    if study.twin_work.is_due and not (study.jobs or study.saved.outdated):
        raise InputError(
            f"{study.folder.path / TWINS} is damaged or missing; the study is sealed, so copy it from its export"
        )
    if study.saved.superseded:
        raise InputError(
            f"{name} has been exported and is sealed, and this launch does not reproduce its runs. It stays as it is; "
            f"to continue it, undo any edit and use {study.saved.made_by}, or give this launch another name="
        )
    raise InputError(
        f"{name} has been exported and is sealed, and this launch would {study.pending_change}; "
        f"give it another name=, or write a design with `extends: {name}`"
    )


def refusal(work: Workload, buying: list[Job], costs: Estimate, agrees: Agrees) -> str | None:
    """Asks the user about whatever is at stake. Returns why the launch cannot go on, if they do not agree."""
    paid = [study for study in work.studies if study.is_paid and not study.folder.sealed]
    if cause := _about_runs(work, paid, buying, costs, agrees):
        return cause
    for study in (study for study in paid if study.redefined):
        name = study.config.study
        study.may_recompute = agrees(
            f"{name} was paid for, and keeps the figures that it was stored with unless you agree (--yes).",
            "Recompute them under the present definitions? That is a deviation from its frozen plan.",
        )
        if study.pending_change and not study.may_recompute:
            return (
                f"this launch would {study.pending_change}, and so recompute {name} although marketsim has redefined "
                f"{study.redefined}; --yes allows that, as a deviation. {_way_to_continue(study.saved.made_by)}"
            )
    return None


def _about_runs(
    work: Workload, paid: list[StudyWork], buying: list[Job], costs: Estimate, agrees: Agrees
) -> str | None:
    question = f"Move them to results/outdated/, and spend about {costs.usd_expected:,.4f} USD in this launch?"
    superseded = sum(study.saved.superseded for study in paid)
    if rebought := needing_consent([*work.jobs, *work.left_out], buying):
        calls, before = sum(job.calls_to_buy for job in rebought), (job.paid_before for job in rebought)
        at_stake = (
            f"The settings or the code of {len(rebought):,} finished runs have changed, such as {rebought[0].name}, "
            f"and the cache lacks {calls:,} calls for them."
        )
        made_by = next((run.made_by for run in before if run and run.made_by), None)
        cause = f"{len(rebought)} runs that had finished would have to be paid for again; --yes allows that"
    elif superseded:
        at_stake = f"This launch does not reproduce {superseded:,} runs that another marketsim made for a paid study."
        made_by = next(study.saved.made_by for study in paid if study.saved.superseded)
        cause = f"{superseded} runs of a paid study are not reproduced; --yes replaces them, as a deviation"
    else:
        return None
    return None if agrees(at_stake, question) else f"{cause}. {_way_to_continue(made_by)}"


def _way_to_continue(made_by: str | None) -> str:
    return f"To continue the study as it is, undo any edit and use {made_by}" if made_by else "Nothing has been moved"
