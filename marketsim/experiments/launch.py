"""A launch, from validated studies to saved and tracked runs."""

import os
import signal
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from marketsim.config.study import Config
from marketsim.errors import InputError
from marketsim.experiments import study_files
from marketsim.experiments.estimate import Estimate, estimate
from marketsim.experiments.local_ray import local_ray
from marketsim.experiments.plan import Job, Plan, StudyPlan, make_plan
from marketsim.experiments.preflight import credentials
from marketsim.experiments.tracking import Tracker
from marketsim.gateway.gateway import Status
from marketsim.gateway.ledger import read_spending
from marketsim.gateway.prices import PICO
from marketsim.gateway.purchasing import SPEND_LOCK
from marketsim.store.files import write_folder
from marketsim.store.workspace import Workspace


class Observer(Protocol):
    def planned(self, plan: Plan, costs: Estimate) -> None: ...
    def may_pay_again(self, jobs: list[Job], costs: Estimate) -> bool: ...
    def say(self, message: str) -> None: ...
    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None: ...


@dataclass
class Summary:
    plan: Plan
    outcomes: dict[str, pd.DataFrame] = field(default_factory=dict)  # By study.
    unfinished: dict[str, str] = field(default_factory=dict)  # Causes, by the run's name.
    finished: int = 0
    calls_bought: int = 0
    usd_spent: float = 0.0
    rest: Estimate | None = None  # Of the unfinished runs.
    tracking_failure: str | None = None


def launch(configs: list[Config], workspace: Workspace, observer: Observer) -> Summary:
    """Raises InputError only before anything is written."""
    if len({(config.gateway, config.ray) for config in configs}) > 1:
        raise InputError("the studies of a sweep share one gateway and one Ray, so gateway.* and ray.* must not differ")
    with ExitStack() as held:

        def lock(studies: list[str]) -> None:
            for study in studies:
                held.enter_context(workspace.lock(f"study-{study}", f"another launch is running {study}"))

        # A new study is locked only once its input has passed, since taking a lock writes a file.
        new = [config.study for config in configs if not (workspace.runs / config.study).exists()]
        lock([config.study for config in configs if config.study not in new])
        plan = make_plan(configs, workspace)
        costs = estimate(plan)
        observer.planned(plan, costs)
        buying = [] if configs[0].gateway.replay_only else [job for job in plan.jobs if job.calls_to_buy]
        keys = credentials([job.config for job in buying], workspace)
        if buying and (refusal := _refusal(plan, buying, costs, observer)):
            return Summary(plan, unfinished={job.name: refusal for job in plan.jobs}, rest=costs)
        if buying and workspace.spend.exists():
            with workspace.lock(*SPEND_LOCK):
                pass
        workspace.create()
        lock(new)
        return _Launch(plan, keys, observer).run()


def _refusal(plan: Plan, buying: list[Job], costs: Estimate, observer: Observer) -> str | None:
    again = [job for job in buying if job.paid_before]
    if again and not observer.may_pay_again(again, costs):
        return f"{len(again)} runs that had finished would have to be paid for again; --yes allows that"
    return plan.invalid_so_far


class _Launch:
    def __init__(self, plan: Plan, keys: dict[str, str], observer: Observer) -> None:
        self._plan = plan
        self._keys = keys
        self._observer = observer
        self._studies = {study.config.study: study for study in plan.studies}
        self._labels = {name: study_files.cell_labels(study.config) for name, study in self._studies.items()}
        self._tracker = Tracker(plan.workspace)
        self._summary = Summary(plan, unfinished={job.name: "the launch was interrupted" for job in plan.jobs})
        self._charged_before = read_spending(plan.workspace.spend).charged

    def run(self) -> Summary:
        summary, interrupted = self._summary, False
        for study in self._plan.studies:
            self._prepare(study)
        try:
            if self._plan.jobs:
                self._simulate()
        except KeyboardInterrupt:
            interrupted = True
        for study in self._plan.studies:
            self._conclude(study)
        self._tracker.close(wait=not interrupted)
        summary.tracking_failure = self._tracker.failure
        summary.usd_spent = (
            (read_spending(self._plan.workspace.spend).charged - self._charged_before) / PICO if self._keys else 0
        )
        if summary.unfinished and self._keys:
            summary.rest = estimate(make_plan([study.config for study in self._plan.studies], self._plan.workspace))
        return summary

    def _prepare(self, study: StudyPlan) -> None:
        name = study.config.study
        study.folder.remove_partial_runs()
        if study.outdated:
            # Until they are written again, the study's tables must not be read as describing its runs.
            for table in study.folder.path.glob("*.parquet"):
                table.unlink()
            shelf = study.folder.move_aside(study.outdated)
            self._observer.say(
                f"{name}: {len(study.outdated)} outdated runs were moved to {shelf} and hidden in MLflow."
            )
        if recomputed := study_files.refresh_outcomes(study):
            self._observer.say(
                f"{name}: the outcomes of {recomputed} runs were recomputed under the present definitions."
            )
        study_files.write_design(study)
        self._tracker.hide_all_but(name, study.current.values())
        for cell, seed in study.current:
            self._track(study, cell, seed)

    def _simulate(self) -> None:
        jobs, first = self._plan.jobs, self._plan.studies[0].config
        workers = first.ray.workers or min(_usable_cores(), len(jobs))
        with local_ray(workers):
            from marketsim.experiments.dispatch import Dispatcher

            signal.signal(signal.SIGTERM, signal.default_int_handler)  # A scheduler's kill drains like Ctrl-C.
            dispatcher, ended = Dispatcher(self._plan, self._keys, workers, first.search_path), 0
            try:
                for result in dispatcher.results():
                    if result:
                        ended += 1
                        self._save(jobs[result.job], result.files, result.cause)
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
        study.current[job.cell, job.seed] = run.manifest()
        del self._summary.unfinished[job.name]
        self._summary.finished += 1
        self._track(study, job.cell, job.seed)

    def _track(self, study: StudyPlan, cell: str, seed: int) -> None:
        name = study.config.study
        self._tracker.log(name, study.folder.run(cell, seed), {"cell": cell, "seed": seed, **self._labels[name][cell]})

    def _conclude(self, study: StudyPlan) -> None:
        name = study.config.study
        table = self._summary.outcomes[name] = study_files.write_outcomes(study)
        for cell, seed, twin in table[["cell", "seed", "twin_excess_return"]].dropna().itertuples(index=False):
            self._tracker.add_metrics(name, study.current[cell, seed], {"twin_excess_return": twin})


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
