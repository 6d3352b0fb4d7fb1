"""What a launch shows while it runs."""

import sys
import time
from typing import Self

import typer
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from marketsim.cli.budget_view import show_work, verdict
from marketsim.cli.output import console, usd
from marketsim.experiments.planning.cost import Estimate
from marketsim.experiments.planning.workload import Workload

LOG_EVERY_S = 30
# About how many calls take as long as a run's own simulation, so that runs and calls can share one bar.
_STORED_CALLS_PER_RUN = 20.0
_REAL_CALLS_PER_RUN = 0.1


class LaunchView:
    def __init__(self, assume_yes: bool) -> None:
        self._assume_yes = assume_yes
        self._bar = Progress(BarColumn(20), TextColumn("{task.description}"), console=console, transient=True)
        self._task: TaskID | None = None
        self._runs = self._calls = 0
        self._calls_per_run = _STORED_CALLS_PER_RUN
        self._started = self._logged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def planned(self, work: Workload, costs: Estimate, notices: list[str]) -> None:
        show_work(costs)
        for notice in notices:
            console.print(notice)
        for study in work.studies:
            if study.jobs and study.config.hypotheses:
                from marketsim.experiments.planning.design_check import arithmetic_check

                check = arithmetic_check(study.config, len(study.frozen_plan()[0].seeds))
                if check and not check.can_reject:
                    console.print(f"{verdict(check)} It runs all the same.")
        self._calls_per_run = _REAL_CALLS_PER_RUN if costs.calls_to_buy else _STORED_CALLS_PER_RUN
        self._runs, self._calls = len(work.jobs), sum(job.calls.total for job in work.jobs)

    def agrees(self, at_stake: str, question: str) -> bool:
        console.print(at_stake)
        return self._assume_yes or (sys.stdin.isatty() and typer.confirm(question))

    def say(self, message: str) -> None:
        console.print(message)

    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None:
        now = time.monotonic()
        if self._task is None:
            self._task, self._started, self._logged = self._bar.add_task("", total=1), now, now
            if console.is_terminal:
                self._bar.start()
        done = (runs_ended * self._calls_per_run + calls) / (self._runs * self._calls_per_run + self._calls)
        left = "starting"
        if calls or (runs_ended and not self._calls):
            left = "{}:{:02} left".format(*divmod(round((now - self._started) * (1 / done - 1)), 60))
        asked = f"{calls:,}/{self._calls:,} calls, {usd(usd_spent)}, " if self._calls or calls else ""
        text = f"{runs_ended:,}/{self._runs:,} runs, {asked}{left}"
        self._bar.update(self._task, completed=done, description=text)
        if not console.is_terminal and now - self._logged >= LOG_EVERY_S:
            self._logged = now
            console.print(text)
