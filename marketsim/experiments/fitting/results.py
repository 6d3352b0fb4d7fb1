"""What a finished fit leaves beside its baseline: tables, a figure, and the rows for MLflow."""

from collections.abc import Mapping

import pandas as pd

from marketsim.analysis.comparison import AXES, FileFacts
from marketsim.analysis.report.figures import Figure, Panel, Series, drawn
from marketsim.experiments.fitting.search import Search
from marketsim.experiments.fitting.verdict import FRESH_SEEDS, Verdict
from marketsim.experiments.tracking.index import NOTE, Entry
from marketsim.experiments.tracking.values import ROW_TYPE, as_metrics, as_params

FIGURE = "fit.png"


def result_files(facts: FileFacts, search: Search, verdict: Verdict) -> dict[str, bytes]:
    rows = [{"distance": one.distance, "cost": one.cost, **one.free, **one.means} for one in search.trials]
    tables = {
        "moments.csv": verdict.moments,
        "parameters.csv": verdict.parameters,
        "fresh_runs.csv": verdict.runs,
        "trials.csv": pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="trial")),
    }
    return {name: table.to_csv().encode() for name, table in tables.items()} | {FIGURE: _figure(facts, verdict)}


def _figure(facts: FileFacts, verdict: Verdict) -> bytes:
    panels = []
    for name, row in verdict.moments.to_dict("index").items():
        seeds = verdict.runs[name].dropna()
        series = [
            Series("points", [row["data"]], [0], "the data, with 95% interval", 1, ([row["low"]], [row["high"]])),
            Series("points", seeds, [1] * len(seeds), "a fresh seed", faint=True),
            Series("points", [row["fit"]], [1], "mean over seeds"),
        ]
        title = str(name) if row["inside"] else f"{name} (missed)"
        panels.append(Panel(title, AXES[str(name)], "", series, ["data", "fit"]))
    caption = f"The fitted market on seeds {FRESH_SEEDS[0]}-{FRESH_SEEDS[-1]}, beside {facts.path.name}."
    return drawn(Figure("fit", "", panels, [caption]), "png")


def entries(facts: FileFacts, search: Search, verdict: Verdict, files: Mapping[str, bytes]) -> list[Entry]:
    """One for each trial, and last the fit itself, whose charts show the course of the search."""
    trials = [
        Entry(
            key=f"trial {number}",
            name=f"trial {number}",
            params=as_params({ROW_TYPE: "trial", **trial.free}),
            metrics=as_metrics({"distance": trial.distance, "cost": trial.cost}) | as_metrics(trial.means, "fit/"),
            tags={},
        )
        for number, trial in enumerate(search.trials, 1)
    ]
    metrics = as_metrics({"distance": search.best.distance, "missed": len(verdict.missed)})
    for column in ("data", "low", "high", "fit"):
        metrics |= as_metrics(verdict.moments[column].to_dict(), f"{column}/")
    about = {"file": facts.path.name, "reading": facts.reading, "series_digest": facts.series_digest}
    course = {
        "trial_distance": [one.distance for one in search.trials],
        "trial_cost": [one.cost for one in search.trials],
    }
    fit = Entry(
        key="fit",
        name="fit",
        params=as_params({ROW_TYPE: "fit", **about, **search.best.free}),
        metrics=metrics,
        tags={NOTE: "\n\n".join(verdict.sentences)},
        steps={name: (list(range(1, len(values) + 1)), values) for name, values in course.items()},
        files=files,
    )
    return [*trials, fit]
