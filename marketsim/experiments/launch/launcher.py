"""A launch, from validated studies to saved and tracked runs."""

import signal
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

from marketsim.config.study import Config
from marketsim.errors import InputError
from marketsim.experiments.launch import study_files
from marketsim.experiments.launch.cluster import joined_cluster
from marketsim.experiments.launch.local_ray import local_ray, usable_cores
from marketsim.experiments.launch.preflight import obtain_access
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning.cost import Estimate, estimate
from marketsim.experiments.planning.jobs import Job
from marketsim.experiments.planning.workload import Plan, Saved, StudyPlan, make_plan
from marketsim.experiments.replication.verification import require_reproduced
from marketsim.experiments.tracking.tracker import Tracker
from marketsim.gateway.access import Access
from marketsim.gateway.gateway import Status
from marketsim.gateway.ledger import read_possibly_billed, read_spending
from marketsim.gateway.prices import PICO
from marketsim.gateway.purchasing import SPEND_LOCK
from marketsim.store.files import write_folder
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace


class Observer(Protocol):
    def planned(self, plan: Plan, costs: Estimate) -> None: ...
    def may_replace(self, jobs: list[Job], costs: Estimate) -> bool: ...
    def say(self, message: str) -> None: ...
    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None: ...


@dataclass
class Summary:
    plan: Plan
    studies: list[Study] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # Causes, by the run's name.
    finished: int = 0
    calls_bought: int = 0
    usd_spent: float = 0.0  # All that counts against the ceiling.
    usd_possibly_billed: float = 0.0  # The part of it that is the worst case of attempts without an answer.
    rest: Estimate | None = None  # Of the unfinished runs.
    tracking_failure: str | None = None


def launch(
    configs: list[Config], workspace: Workspace, observer: Observer, only: set[tuple[str, int]] | None = None
) -> Summary:
    """Raises InputError only before anything is written."""
    first = configs[0]
    if len({(config.gateway, config.ray, config.tracking) for config in configs}) > 1:
        raise InputError("the studies of a sweep share their gateway.*, ray.* and tracking.*, so these must not differ")
    with ExitStack() as held:

        def lock(studies: list[str]) -> None:
            for study in studies:
                held.enter_context(workspace.study_lock(study))

        # A new study is locked only once its input has passed, since taking a lock writes a file.
        new = [config.study for config in configs if not (workspace.runs / config.study).exists()]
        lock([config.study for config in configs if config.study not in new])
        plan = make_plan(configs, workspace, only)
        for study in plan.studies:
            _check_history(study, observer)
        costs = estimate(plan)
        observer.planned(plan, costs)
        buying = [] if first.gateway.replay_only else [job for job in plan.jobs if job.calls_to_buy]
        access = obtain_access([one.provider for job in buying for one in job.demands], workspace, observer.say)
        invalid = plan.first_answers.any_failure(first.gateway.min_valid_rate) if buying else None
        if refusal := _without_consent(plan, buying, costs, observer) or invalid:
            return Summary(plan, unfinished={job.name: refusal for job in plan.jobs or plan.left_out}, rest=costs)
        if buying and workspace.spend.exists():
            with workspace.lock(*SPEND_LOCK):
                pass
        ray: AbstractContextManager[int] = local_ray(first.ray.workers or min(usable_cores(), len(plan.jobs)))
        if plan.jobs and first.ray.address:
            ray = nullcontext(held.enter_context(joined_cluster(first.ray.address, first.ray.workers)))
        workspace.create()
        lock(new)
        return _Launch(plan, access, observer).run(ray)


def _check_history(study: StudyPlan, observer: Observer) -> None:
    name, config = study.config.study, study.config
    if study.folder.sealed and (change := study_files.pending_change(study)):
        raise InputError(
            f"{name} has been exported and is sealed, and this launch would {change}; "
            f"give it another name=, or write a design with `extends: {name}`"
        )
    if inherited := [job for job in study.jobs if config.cells[job.cell].inherited]:
        require_reproduced(study.folder.workspace, str(config.extends), inherited, observer.say)


def _without_consent(plan: Plan, buying: list[Job], costs: Estimate, observer: Observer) -> str | None:
    """Paid runs that the cache can no longer replay are neither moved aside nor bought again unless the user agrees."""
    bought_now = {job.number for job in buying}
    at_stake = [
        job
        for job in (*plan.jobs, *plan.left_out)
        if job.paid_before
        and job.calls_to_buy
        and (job.paid_before.in_place or (job.number in bought_now and job.paid))
    ]
    if not at_stake or observer.may_replace(at_stake, costs):
        return None
    made_by = next((job.paid_before.made_by for job in at_stake if job.paid_before and job.paid_before.made_by), None)
    keep = f"To continue the study as it is, undo any edit and use {made_by}" if made_by else "Nothing has been moved"
    return f"{len(at_stake)} runs that had finished would have to be paid for again; --yes allows that. {keep}"


class _Launch:
    def __init__(self, plan: Plan, access: Access | None, observer: Observer) -> None:
        self._plan = plan
        self._access = access
        self._observer = observer
        self._configs = [study.config for study in plan.studies]
        self._studies = {study.config.study: study for study in plan.studies}
        self._labels = {config.study: study_files.cell_labels(config) for config in self._configs}
        self._tracker = Tracker(plan.workspace, self._configs[0].tracking.uri)
        self._summary = Summary(plan, unfinished={job.name: "the launch was interrupted" for job in plan.jobs})
        self._charged_before = read_spending(plan.workspace.spend).charged
        self._doubtful_before = read_possibly_billed(plan.workspace.spend)

    def run(self, ray: AbstractContextManager[int]) -> Summary:
        summary, workspace = self._summary, self._plan.workspace
        for study in self._plan.studies:
            self._prepare(study)
        try:
            if self._plan.jobs:
                with ray as workers:
                    self._simulate(workers)
        except KeyboardInterrupt:
            self._observer.say("Interrupted. What has finished is being saved.")
        for study in self._plan.studies:
            if not study.folder.sealed:
                study_files.write_results(study)
            summary.studies.append(Study(workspace, study.config.study))
            self._tracker.conclude(summary.studies[-1], study.current)
        self._tracker.close()
        summary.tracking_failure = self._tracker.failure
        if self._access:
            summary.usd_possibly_billed = (read_possibly_billed(workspace.spend) - self._doubtful_before) / PICO
            summary.usd_spent = (read_spending(workspace.spend).charged - self._charged_before) / PICO
            summary.rest = estimate(make_plan(self._configs, workspace)) if summary.unfinished else None
        return summary

    def _prepare(self, study: StudyPlan) -> None:
        name, say = study.config.study, self._observer.say
        if not study.folder.sealed:
            study.folder.remove_partial_runs()
            if study.outdated:
                shelf = study.folder.move_aside(study.outdated)
                say(f"{name}: {len(study.outdated)} outdated runs were moved to {shelf} and hidden in MLflow.")
            if recomputed := study_files.refresh_outcomes(study):
                say(f"{name}: the outcomes of {recomputed} runs were recomputed under the present definitions.")
            study_files.write_design(study)
        self._tracker.start(name, study.current)
        for cell, seed in study.current:
            self._track(study, cell, seed)

    def _simulate(self, workers: int) -> None:
        from marketsim.experiments.launch.dispatch import Dispatcher

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # A scheduler's kill drains like Ctrl-C.
        code = UserCode.of(self._configs, shared_disk=not self._configs[0].ray.address)
        jobs, dispatcher, ended = self._plan.jobs, Dispatcher(self._plan, self._access, workers, code), 0
        warned = False
        try:
            for result in dispatcher.results():
                if result:
                    ended += 1
                    self._save(jobs[result.job], result.files, result.cause)
                if dispatcher.status.trouble and not warned:
                    warned = True
                    self._observer.say(f"A call failed and will be tried again: {dispatcher.status.trouble}")
                self._observer.progress(ended, dispatcher.status.answered, self._spent(dispatcher.status))
        finally:
            dispatcher.close()
            self._summary.calls_bought = dispatcher.status.bought.total()

    def _spent(self, status: Status) -> float:
        return (status.spending.charged - self._charged_before) / PICO if status.spending else 0.0

    def _save(self, job: Job, files: dict[str, bytes] | None, cause: str | None) -> None:
        study = self._studies[job.study]
        run = study.folder.run(job.cell, job.seed)
        if files:
            try:
                write_folder(run.path, files)
            except OSError as error:
                cause = f"it could not be written ({error})"
        if cause:
            self._summary.unfinished[job.name] = cause
            return
        study.current[job.cell, job.seed] = Saved.of(run.manifest())
        del self._summary.unfinished[job.name]
        self._summary.finished += 1
        self._track(study, job.cell, job.seed)

    def _track(self, study: StudyPlan, cell: str, seed: int) -> None:
        name = study.config.study
        self._tracker.log(name, study.folder.run(cell, seed), study.current[cell, seed], self._labels[name][cell])
