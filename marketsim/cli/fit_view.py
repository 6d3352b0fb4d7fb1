"""What a fit shows while it searches, and when it has ended."""

import json
import shlex
import sys
import time
from typing import Self

from rich.progress import BarColumn, Progress, TextColumn

from marketsim.cli.data_commands import figure_text
from marketsim.cli.launch_view import LOG_EVERY_S
from marketsim.cli.output import console, count, print_table, short
from marketsim.experiments.fitting import Fitted
from marketsim.experiments.fitting.results import FIGURE
from marketsim.experiments.fitting.verdict import FRESH_SEEDS
from marketsim.safe_text import printable


class FitView:
    def __init__(self, *, quiet: bool) -> None:
        """`quiet` keeps the standard output free for the result."""
        self._quiet = quiet
        self._shows_bar = console.is_terminal and not quiet
        self._bar = Progress(BarColumn(20), TextColumn("{task.description}"), console=console, transient=True)
        self._task = self._bar.add_task("")
        self._said_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._said_at = time.monotonic()
        if self._quiet:
            print(printable(message), file=sys.stderr)
        else:
            console.print(message)

    def progress(self, done: int, total: int) -> None:
        text = f"{done:,}/{total:,} runs of this round"
        if self._shows_bar:
            self._bar.update(self._task, completed=done, total=total, description=text)
            self._bar.start()
        elif time.monotonic() - self._said_at >= LOG_EVERY_S:
            self.say(text)


def print_fit(fitted: Fitted) -> None:
    verdict, markets = fitted.verdict, fitted.markets

    def span(low: float, high: float) -> str:
        return f"{figure_text(low)} to {figure_text(high)}"

    console.print(
        f"\nAfter {count(fitted.trials, 'trial')} and {count(fitted.runs, 'run')}. The fit is the mean over seeds "
        f"{FRESH_SEEDS[0]}-{FRESH_SEEDS[-1]}, which the search did not use.\n"
    )
    moments = [
        [
            str(name),
            figure_text(row["data"]),
            span(row["low"], row["high"]),
            figure_text(row["fit"]),
            f"{row['fit_error']:.2g}",
            "inside" if row["inside"] else "MISSED",
        ]
        for name, row in verdict.moments.iterrows()
    ]
    print_table(["moment", "data", "95% interval", "fit", "standard error", ""], moments)
    console.print()
    parameters = [
        [str(key), figure_text(row["value"]), span(row["low"], row["high"]), "yes" if row["pinned"] else "no"]
        for key, row in verdict.parameters.iterrows()
    ]
    print_table(["parameter", "fit", "could be", "pinned down"], parameters)
    console.print("\n" + "\n".join(verdict.sentences))
    ticks, usual = int(markets.fixed["market.ticks"]), markets.default.market.ticks
    if ticks >= 1.5 * usual:
        console.print(
            f"A run has {ticks:,} ticks, so LLM traders make about {ticks / usual:.2g} times their usual calls. "
            f"market.ticks={usual} shortens it."
        )
    console.print(
        f"\nBaseline: {short(fitted.baseline)}\nFigure, with the tables beside it: {short(fitted.folder / FIGURE)}"
    )
    if fitted.tracking_failure:
        console.print(_mlflow_failed(fitted))
    folder = shlex.quote(str(fitted.baseline.parents[1]))
    console.print(f"Use it: marketsim run baseline={fitted.baseline.stem} --config-dir {folder} seeds=10")


def print_json(fitted: Fitted) -> None:
    verdict = fitted.verdict
    tables = {"moments": verdict.moments, "parameters": verdict.parameters}
    report = {
        "baseline": str(fitted.baseline),
        **{name: json.loads(table.to_json(orient="index", double_precision=15)) for name, table in tables.items()},
        "missed": verdict.missed,
        "not_pinned_down": verdict.loose,
        "notes": [*verdict.sentences, *([_mlflow_failed(fitted)] if fitted.tracking_failure else [])],
        "returns_of_a_run": fitted.markets.returns,
        "trials": fitted.trials,
        "runs": fitted.runs,
    }
    print(json.dumps(report, indent=1))


def _mlflow_failed(fitted: Fitted) -> str:
    return (
        f"The fit is saved, but MLflow failed ({fitted.tracking_failure}). The same command records it, without runs."
    )
