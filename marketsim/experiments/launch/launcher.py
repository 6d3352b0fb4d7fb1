"""A launch, from validated studies to saved and tracked runs."""

import logging
import signal
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from marketsim.config.study import StudyConfig
from marketsim.errors import InputError, UnfinishedError
from marketsim.experiments.launch import study_files
from marketsim.experiments.launch.cluster import joined_cluster
from marketsim.experiments.launch.local_ray import local_ray, usable_cores
from marketsim.experiments.launch.log import logging_to, new_log_file
from marketsim.experiments.launch.outcomes_table import cell_labels
from marketsim.experiments.launch.preflight import obtain_access
from marketsim.experiments.launch.rerun import require_reproduced
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning import Estimate, Job, StudyWork, Workload, estimate, notices, plan_work
from marketsim.experiments.planning.paid_runs import needing_consent
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.experiments.tracking import Tracker
from marketsim.gateway import Access, Status
from marketsim.gateway.ledger import read_possibly_billed, read_spending
from marketsim.gateway.prices import PICO
from marketsim.gateway.purchasing import SPEND_LOCK
from marketsim.store import Study, Workspace
from marketsim.store.files import write_folder

log = logging.getLogger(__name__)


class Observer(Protocol):
    """What a launch tells its user, and the one question that it may ask."""

    def planned(self, work: Workload, costs: Estimate, notices: list[str]) -> None: ...
    def may_replace(self, jobs: list[Job], costs: Estimate) -> bool: ...
    def say(self, message: str) -> None: ...
    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None: ...


@dataclass
class Summary:
    work: Workload
    studies: list[Study] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # Causes, by the run's name.
    finished: int = 0
    calls_bought: int = 0
    usd_spent: float = 0.0  # All that counts against the ceiling.
    usd_possibly_billed: float = 0.0  # The part of it that is the worst case of attempts without an answer.
    rest: Estimate | None = None  # This is what the unfinished runs would cost.
    tracking_failure: str | None = None
    log_file: Path | None = None  # A launch that was refused wrote nothing, and has no log.


def launch(
    configs: list[StudyConfig], workspace: Workspace, observer: Observer, only: set[tuple[str, int]] | None = None
) -> Summary:
    """Nothing is written until the input has passed every check."""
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
        work = plan_work(configs, workspace, only)
        for study in work.studies:
            _check_history(study, observer)
        costs = estimate(work)
        told = list(notices(work))
        observer.planned(work, costs, told)
        buying = [] if first.gateway.replay_only else [job for job in work.jobs if job.calls_to_buy]
        access = obtain_access([one.provider for job in buying for one in job.calls.demands], workspace, observer.say)
        invalid = work.first_answers.any_failure(first.gateway.min_valid_rate) if buying else None
        if refusal := _without_consent(work, buying, costs, observer) or invalid:
            return Summary(work, unfinished={job.name: refusal for job in work.jobs or work.left_out}, rest=costs)
        if buying and workspace.spend.exists():
            with workspace.lock(*SPEND_LOCK):
                pass
        ray: AbstractContextManager[int] = local_ray(first.ray.workers or min(usable_cores(), len(work.jobs)))
        if work.jobs and first.ray.address:
            ray = nullcontext(held.enter_context(joined_cluster(first.ray.address, first.ray.workers)))
        workspace.create()
        lock(new)
        log_file = new_log_file(workspace, first.study)
        held.enter_context(logging_to(log_file))
        log.info("Launching %s with the overrides %s: %s", first.design, list(first.overrides), costs)
        for notice in told:
            log.info("%s", notice)
        try:
            return _Launch(work, access, observer, log_file).run(ray)
        except Exception as error:
            log.exception("The launch failed.")
            if isinstance(error, InputError):
                raise InputError(f"{error} (the log is {log_file})") from None
            raise UnfinishedError(
                f"the launch failed with {error!r}; finished runs are kept, and the log {log_file} has the traceback"
            ) from error


def _check_history(study: StudyWork, observer: Observer) -> None:
    name, config = study.config.study, study.config
    if study.folder.sealed and (change := study.pending_change()):
        raise InputError(
            f"{name} has been exported and is sealed, and this launch would {change}; "
            f"give it another name=, or write a design with `extends: {name}`"
        )
    if inherited := [job for job in study.jobs if config.cells[job.cell].inherited]:
        require_reproduced(study.folder.workspace, str(config.extends), inherited, observer.say)


def _without_consent(work: Workload, buying: list[Job], costs: Estimate, observer: Observer) -> str | None:
    """Asks the user if paid runs are at stake. Returns why the launch cannot go on, if they do not agree."""
    at_stake = needing_consent([*work.jobs, *work.left_out], buying)
    if not at_stake or observer.may_replace(at_stake, costs):
        return None
    made_by = next((job.paid_before.made_by for job in at_stake if job.paid_before and job.paid_before.made_by), None)
    keep = f"To continue the study as it is, undo any edit and use {made_by}" if made_by else "Nothing has been moved"
    return f"{len(at_stake)} runs that had finished would have to be paid for again; --yes allows that. {keep}"


class _Launch:
    """Everything that a launch writes, once its input has passed and its locks are held."""

    def __init__(self, work: Workload, access: Access | None, observer: Observer, log_file: Path) -> None:
        self._log_file = log_file
        self._work = work
        self._access = access
        self._observer = observer
        self._configs = [study.config for study in work.studies]
        self._studies = {study.config.study: study for study in work.studies}
        self._labels = {config.study: cell_labels(config) for config in self._configs}
        self._tracker = Tracker(work.workspace, self._configs[0].tracking.uri)
        self._summary = Summary(
            work, unfinished={job.name: "the launch was interrupted" for job in work.jobs}, log_file=log_file
        )
        self._charged_before = read_spending(work.workspace.spend).charged
        self._doubtful_before = read_possibly_billed(work.workspace.spend)

    def run(self, ray: AbstractContextManager[int]) -> Summary:
        summary, workspace = self._summary, self._work.workspace
        for study in self._work.studies:
            self._prepare(study)
        try:
            if self._work.jobs:
                with ray as workers:
                    self._simulate(workers)
        except KeyboardInterrupt:
            self._say("Interrupted. What has finished is being saved.")
        for study in self._work.studies:
            if not study.folder.sealed:
                study_files.write_results(study)
            summary.studies.append(Study(workspace, study.config.study))
            self._tracker.conclude(summary.studies[-1], study.current)
        self._tracker.close()
        summary.tracking_failure = self._tracker.failure
        if self._access:
            summary.usd_possibly_billed = (read_possibly_billed(workspace.spend) - self._doubtful_before) / PICO
            summary.usd_spent = (read_spending(workspace.spend).charged - self._charged_before) / PICO
            summary.rest = estimate(plan_work(self._configs, workspace)) if summary.unfinished else None
        log.info(
            "The launch finished %d runs, left %d, and spent %.6f USD.",
            summary.finished,
            len(summary.unfinished),
            summary.usd_spent,
        )
        return summary

    def _say(self, message: str) -> None:
        log.info("%s", message)
        self._observer.say(message)

    def _prepare(self, study: StudyWork) -> None:
        name, say = study.config.study, self._say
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
        dispatcher = Dispatcher(self._work, self._access, workers, code, self._log_file)
        jobs, ended = self._work.jobs, 0
        warned = False
        try:
            for result in dispatcher.results():
                if result:
                    ended += 1
                    self._save(jobs[result.job], result.files, result.cause, result.traceback)
                if dispatcher.status.trouble and not warned:
                    warned = True
                    self._say(f"A call failed and will be tried again: {dispatcher.status.trouble}")
                self._observer.progress(ended, dispatcher.status.answered, self._spent(dispatcher.status))
        finally:
            dispatcher.close()
            self._summary.calls_bought = dispatcher.status.bought.total()

    def _spent(self, status: Status) -> float:
        return (status.spending.charged - self._charged_before) / PICO if status.spending else 0.0

    def _save(self, job: Job, files: dict[str, bytes] | None, cause: str | None, traceback: str | None) -> None:
        study = self._studies[job.study]
        run = study.folder.run(job.cell, job.seed)
        if files:
            try:
                write_folder(run.path, files)
            except OSError as error:
                log.exception("%s could not be written.", job.name)
                cause = f"it could not be written ({error})"
        if cause:
            log.error("%s is unfinished: %s\n%s", job.name, cause, traceback or "")
            self._summary.unfinished[job.name] = cause
            return
        study.current[job.cell, job.seed] = RunSummary.of(run.manifest())
        del self._summary.unfinished[job.name]
        self._summary.finished += 1
        log.info("%s is saved.", job.name)
        self._track(study, job.cell, job.seed)

    def _track(self, study: StudyWork, cell: str, seed: int) -> None:
        name = study.config.study
        self._tracker.log(name, study.folder.run(cell, seed), study.current[cell, seed], self._labels[name][cell])
