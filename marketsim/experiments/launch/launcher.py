"""A launch, from validated studies to saved and tracked runs."""

import logging
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from marketsim.config.study import StudyConfig
from marketsim.errors import InputError, UnfinishedError, described
from marketsim.experiments.launch import consent, study_files
from marketsim.experiments.launch.cluster import joined_cluster
from marketsim.experiments.launch.free_runs import FreeRuns
from marketsim.experiments.launch.inherited_runs import require_reproduced
from marketsim.experiments.launch.local_ray import local_ray
from marketsim.experiments.launch.log import logging_to, new_log_file
from marketsim.experiments.launch.outcomes_table import cell_labels
from marketsim.experiments.launch.preflight import obtain_access
from marketsim.experiments.launch.saving import Result, written
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning import Estimate, Job, StudyWork, Workload, estimate, notices, plan_work
from marketsim.experiments.planning.processes import usable_cores
from marketsim.experiments.planning.run_index import write_index
from marketsim.experiments.planning.run_summary import RunSummary, shared
from marketsim.experiments.tracking import Tracker
from marketsim.gateway import Access, Status
from marketsim.gateway.ledger import read_possibly_billed, read_spending
from marketsim.gateway.prices import PICO
from marketsim.gateway.purchasing import SPEND_LOCK
from marketsim.kind import kind_of
from marketsim.store import Study, Workspace
from marketsim.store.data_copies import save_copies
from marketsim.store.replays import write_replays

log = logging.getLogger(__name__)


class Observer(Protocol):
    """What a launch tells its user, and how it asks for consent."""

    def planned(self, work: Workload, costs: Estimate, notices: list[str]) -> None: ...
    def agrees(self, at_stake: str, question: str) -> bool: ...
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
    workspace.require_writable()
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
        if refusal := consent.refusal(work, buying, costs, observer.agrees) or invalid:
            if not (jobs := work.jobs or work.left_out):
                raise UnfinishedError(refusal)
            return Summary(work, unfinished={job.name: refusal for job in jobs}, rest=costs)
        if buying and workspace.spend.exists():
            with workspace.lock(*SPEND_LOCK):
                pass
        joined = None
        run_count = len(work.jobs) + costs.twin_runs
        if _needs_ray(work) and first.ray.address:
            joined = nullcontext(held.enter_context(joined_cluster(first.ray.address, first.ray.workers)))
        workspace.create()
        lock(new)
        log_file = new_log_file(workspace, first.study)
        held.enter_context(logging_to(log_file))
        log.info("Launching %s with the overrides %s: %s", first.design, list(first.overrides), costs)
        for notice in told:
            log.info("%s", notice)
        workers = first.ray.workers or min(usable_cores(), max(run_count, 1))
        try:
            ray = joined or local_ray(workers, log_file.with_name(f"{log_file.stem}-ray"))
            return _Launch(work, access, observer, log_file).run(ray)
        except Exception as error:
            log.exception("The launch failed.")
            if isinstance(error, InputError | UnfinishedError):
                kind = InputError if isinstance(error, InputError) else UnfinishedError
                raise kind(f"{error} (the log is {log_file})") from None
            raise UnfinishedError(
                f"the launch failed with {described(error)}; finished runs are kept, the same command resumes, and "
                f"the log is {log_file}"
            ) from error


def _needs_ray(work: Workload) -> bool:
    return bool(work.jobs) or any(study.twin_work.is_due for study in work.studies)


def _check_history(study: StudyWork, observer: Observer) -> None:
    consent.refuse_change_of_sealed(study)
    if inherited := [job for job in study.jobs if study.config.cells[job.cell].inherited]:
        require_reproduced(study.folder.workspace, str(study.config.extends), inherited, observer.say)


class _Launch:
    """Everything that a launch writes, once its input has passed and its locks are held."""

    def __init__(self, work: Workload, access: Access | None, observer: Observer, log_file: Path) -> None:
        self._log_file = log_file
        self._work = work
        self._access = access
        self._observer = observer
        self._configs = [study.config for study in work.studies]
        self._studies = {study.config.study: study for study in work.studies}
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
            if _needs_ray(self._work):
                with ThreadPoolExecutor(1) as meanwhile, ray as workers:
                    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A scheduler's kill drains like Ctrl-C.
                    code = UserCode.of(self._configs, workspace, shared_disk=not self._configs[0].ray.address)
                    self._make_twins(workers, code)
                    if self._work.jobs:
                        self._simulate(workers, code)
                    meanwhile.submit(study_files.load_libraries)  # Ray takes a second to shut down.
        except KeyboardInterrupt:
            self._say("Interrupted. What has finished is being saved.")
        for study in self._work.studies:
            self._take_unreported(study)
            study_files.write_results(study)
            if study.current != study.saved.indexed:
                write_index(study.folder, study.current)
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
        study.folder.remove_partial_runs()
        save_copies(study.folder.workspace, study.config.data_digests)
        write_replays(study.folder, study.saved.replayed)
        if not study.stays_as_stored:
            study_files.write_plan(study)  # It comes first, so that no kill can hide a deviation.
        damaged = [run for key in study.saved.damaged if (run := study.folder.run(*key)).path.exists()]
        if moved := [*study.saved.outdated, *damaged]:
            shelf = study.folder.move_aside(moved, keep_tables=not study.saved.outdated)
            say(f"{name}: {len(moved)} outdated runs were moved to {shelf} and hidden in MLflow.")
        if not study.stays_as_stored:
            if recomputed := study_files.refresh_outcomes(study):
                say(f"{name}: the outcomes of {recomputed} runs were recomputed under the present definitions.")
            study_files.write_design(study)
        self._tracker.start(name, kind_of(study.config.run), cell_labels(study.config), study.current)
        for key, saved in study.current.items():
            self._tracker.log(name, study.folder.run(*key), saved)

    def _make_twins(self, workers: int, code: UserCode) -> None:
        for study in (study for study in self._work.studies if study.twin_work.is_due):
            from marketsim.experiments.launch.twins import make_twins  # It loads SciPy.

            make_twins(study, FreeRuns(workers, code).map, self._say)

    def _simulate(self, workers: int, code: UserCode) -> None:
        from marketsim.experiments.launch.dispatch import Dispatcher
        from marketsim.experiments.launch.worker import Setting

        dispatcher = Dispatcher(self._work, self._access, workers, Setting(self._work.workspace, code, self._log_file))
        jobs, ended = self._work.jobs, 0
        warned = False
        try:
            for results in dispatcher.results():
                ended += len(results)
                if saved := [jobs[one.job].name for one in results if self._save(jobs[one.job], one)]:
                    log.info("Saved: %s.", ", ".join(saved))
                if dispatcher.status.trouble and not warned:
                    warned = True
                    self._say(f"A call failed and will be tried again: {dispatcher.status.trouble}")
                self._observer.progress(ended, dispatcher.status.answered, self._spent(dispatcher.status))
        finally:
            dispatcher.close()
            self._summary.calls_bought = dispatcher.status.bought.total()

    def _spent(self, status: Status) -> float:
        return (status.spending.charged - self._charged_before) / PICO if status.spending else 0.0

    def _save(self, job: Job, result: Result) -> bool:
        """Writes the run, unless its worker has. Returns whether it is saved."""
        study = self._studies[job.study]
        run = study.folder.run(job.cell, job.seed)
        result = written(result, job, run)
        if not result.summary:
            cause = self._summary.unfinished[job.name] = str(result.cause)
            log.error("%s is unfinished: %s\n%s", job.name, cause, result.traceback or "")
            if kind_of(job.config).deterministic:
                study.unsolved[job.cell] = cause
            return False
        saved = study.current[job.cell, job.seed] = result.summary._replace(traits=shared(result.summary.traits))
        del self._summary.unfinished[job.name]
        self._summary.finished += 1
        self._tracker.log(job.study, run, saved, result.steps)
        return True

    def _take_unreported(self, study: StudyWork) -> None:
        """An interruption or a crash can end a worker after it has written a run, and before it has reported it."""
        unfinished = [job for job in study.jobs if job.name in self._summary.unfinished]
        for job in unfinished:
            found = RunSummary.read(study.folder.run(job.cell, job.seed))
            if found and found.traits.identity == job.identity:
                self._save(job, Result(job.number, found))
        if unfinished:
            study.folder.remove_partial_runs()
