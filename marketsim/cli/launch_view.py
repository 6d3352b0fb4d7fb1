"""What a launch shows while it runs, and when it ends."""

import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Self

import pandas as pd
import typer
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from marketsim.cli.budget_view import show_work
from marketsim.cli.output import console, count, print_table, usd
from marketsim.experiments.estimate import Estimate
from marketsim.experiments.launch import Summary
from marketsim.experiments.plan import Job, Plan, StudyPlan, calls_by_tick

LOG_EVERY_S = 30
_CALLS_PER_RUN = 20  # About what a run without calls costs in time, so that both can share one bar.
_MEANS = {
    "volatility_bp": ".1f", "quoted_spread_bp": ".1f", "tracking_error": ".2%", "max_drawdown": ".1%",
    "pass_through": ".2f", "llm_valid_rate": ".0%", "llm_cost_usd": ".4f",
}  # fmt: skip


class LaunchView:
    def __init__(self, assume_yes: bool) -> None:
        self._assume_yes = assume_yes
        self._bar = Progress(BarColumn(20), TextColumn("{task.description}"), console=console, transient=True)
        self._task: TaskID | None = None
        self._runs = self._calls = 0
        self._started = self._logged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def planned(self, plan: Plan, costs: Estimate) -> None:
        show_work(costs)
        calls = {job.identity: job for job in plan.jobs}
        per_cell = {identity: calls_by_tick(job.config).total() for identity, job in calls.items()}
        self._runs, self._calls = len(plan.jobs), sum(per_cell[job.identity] for job in plan.jobs)

    def may_pay_again(self, jobs: list[Job], costs: Estimate) -> bool:
        calls = sum(job.calls_to_buy for job in jobs)
        console.print(
            f"The settings or the code of {count(len(jobs), 'finished run')} have changed, such as {jobs[0].name}, "
            f"and the cache lacks {count(calls, 'call')} for them."
        )
        return self._assume_yes or (sys.stdin.isatty() and typer.confirm(f"Spend about {usd(costs.usd_expected)}?"))

    def say(self, message: str) -> None:
        console.print(message)

    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None:
        now = time.monotonic()
        if self._task is None:
            self._task, self._started, self._logged = self._bar.add_task("", total=1), now, now
            if console.is_terminal:
                self._bar.start()
        done = (runs_ended * _CALLS_PER_RUN + calls) / (self._runs * _CALLS_PER_RUN + self._calls)
        left = (
            "{}:{:02} left".format(*divmod(round((now - self._started) * (1 / done - 1)), 60)) if done else "starting"
        )
        text = f"{runs_ended:,}/{self._runs:,} runs, {calls:,}/{self._calls:,} calls, {usd(usd_spent)}, {left}"
        self._bar.update(self._task, completed=done, description=text)
        if not console.is_terminal and now - self._logged >= LOG_EVERY_S:
            self._logged = now
            console.print(text)

    def summarise(self, summary: Summary) -> None:
        studies = [study for study in summary.plan.studies if study.config.study in summary.outcomes]
        for study in studies:
            _show_means(study, summary.outcomes[study.config.study])
        _show_unfinished(summary)
        bought = f", bought {count(summary.calls_bought, 'call')} and spent {usd(summary.usd_spent)}"
        console.print(
            f"\nThis launch finished {count(summary.finished, 'run')}{bought if summary.calls_bought or summary.usd_spent else ''}."
        )
        if summary.unfinished:
            _show_rest(summary)
        if summary.tracking_failure:
            console.print(
                f"The runs are saved, but MLflow failed ({summary.tracking_failure}). The same command logs them."
            )
        for study in studies:
            console.print(
                f'Results: {_short(study.folder.path)}  (in Python: marketsim.load_study("{study.config.study}"))'
            )
        if studies:
            console.print("Compare the runs with: marketsim ui")


def _show_means(study: StudyPlan, outcomes: pd.DataFrame) -> None:
    if outcomes.empty:
        return
    shown = {name: form for name, form in _MEANS.items() if outcomes[name].fillna(0).any() or name == "volatility_bp"}
    rows = [
        [
            str(cell),
            str(len(runs)),
            *("-" if runs[name].isna().all() else format(runs[name].mean(), form) for name, form in shown.items()),
        ]
        for cell, runs in outcomes.groupby("cell", sort=False)
    ]
    console.print(f"\nCell means of {study.config.study}:")
    print_table(["cell", "seeds", *shown], rows)
    if (outcomes["provider"] == "mock").any():
        console.print("The mock provider is a seeded rule: these figures are no evidence about LLMs.")
    if idle := int(outcomes["no_trades"].sum()):
        console.print(f"Nobody traded in {count(idle, 'run')}; their trade-based outcomes are null.")


def _show_unfinished(summary: Summary) -> None:
    by_cause: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, cause in summary.unfinished.items():
        cell, _, seed = name.rpartition("/")
        by_cause[cause][cell].append(seed)
    for cause, cells in by_cause.items():
        console.print(f"\nUnfinished: {cause}")
        for cell, seeds in cells.items():
            console.print(f"  {cell}/{', '.join(seeds)}")


def _show_rest(summary: Summary) -> None:
    for study in summary.plan.studies:
        complete = set(study.complete_seeds()) & set(study.config.seed_list)
        console.print(
            f"{study.config.study} has {len(complete)} of {count(len(study.config.seed_list), 'seed')} complete in every cell."
        )
    if summary.rest and summary.rest.token_profile:
        rest = summary.rest
        console.print(
            f"The rest would cost about {usd(rest.usd_expected)}; {usd(rest.usd_remaining)} remain under the ceiling."
        )
    console.print(f"{count(len(summary.unfinished), 'run')} unfinished. The same command resumes.")


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
