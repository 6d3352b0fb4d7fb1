"""Carries out a launch that has passed its checks: the twins, the runs, and then each study's tables."""

import logging
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

from marketsim.errors import UnfinishedError
from marketsim.experiments.launch import study_files
from marketsim.experiments.launch.free_runs import FreeRuns
from marketsim.experiments.launch.outcomes_table import cell_labels
from marketsim.experiments.launch.reporting import Observer, Summary
from marketsim.experiments.launch.saving import Result, written
from marketsim.experiments.launch.user_code import UserCode
from marketsim.experiments.planning import Job, StudyWork, Workload, estimate, plan_work
from marketsim.experiments.planning.run_index import write_index
from marketsim.experiments.planning.run_summary import RunSummary, shared
from marketsim.experiments.tracking import Tracker
from marketsim.gateway import Access, Status
from marketsim.gateway.ledger import read_possibly_billed, read_spending
from marketsim.gateway.prices import PICO
from marketsim.kind import kind_of
from marketsim.store import Study
from marketsim.store.data_copies import save_copies
from marketsim.store.replays import write_replays

log = logging.getLogger(__name__)


class Execution:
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
        self._awaiting_twins = [study for study in work.studies if study.twin_work.is_due]
        self._charged_before = read_spending(work.workspace.spend).charged
        self._doubtful_before = read_possibly_billed(work.workspace.spend)

    def run(self, ray: AbstractContextManager[int]) -> Summary:
        summary, workspace = self._summary, self._work.workspace
        for study in self._work.studies:
            self._prepare(study)
        try:
            if self._work.needs_workers:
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
        if self._awaiting_twins and not summary.unfinished:
            name = self._awaiting_twins[0].config.study
            raise UnfinishedError(f"the twins of {name} were interrupted; the same command resumes")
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
        while self._awaiting_twins:
            from marketsim.experiments.launch.twins import make_twins  # It loads SciPy.

            make_twins(self._awaiting_twins[0], FreeRuns(workers, code).map, self._say)
            del self._awaiting_twins[0]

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
        if result.full_disk:
            raise result.full_disk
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
