"""`outcomes.parquet`: a row for each current run, with its cell's labels and its outcomes."""

import functools
import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marketsim.config.study import StudyConfig
from marketsim.config.trees import ABSENT, lookup, within
from marketsim.experiments.planning.run_summary import CurrentRuns
from marketsim.kind import kind_of
from marketsim.kind.outcomes import study_outcome_names

# A cell may set these, and they get no column: the usual labels cover them, or they are too long for one.
_WITHOUT_COLUMN = (
    "baseline", "outcomes", "provider.name", "provider.model", "prompt.name", "prompt.system", "prompt.user",
    "prompt.parts", "prompt.personas",
)  # fmt: skip


def outcomes_table(config: StudyConfig, current: CurrentRuns) -> pd.DataFrame:
    """`pair_the_rest` comes first."""
    names = study_outcome_names(config)
    column_of = {name: place for place, name in enumerate(names)}
    order = {name: index for index, name in enumerate(config.cells)}
    runs = sorted(current, key=lambda run: (order[run[0]], run[1]))

    @functools.cache
    def columns(saved: tuple[str, ...]) -> NDArray[np.intp]:
        return np.array([column_of.get(name, -1) for name in saved], np.intp)

    values = np.full((len(runs), len(names) + 1), np.nan)  # The last column takes what is no longer an outcome.
    for row, run in zip(values, map(current.__getitem__, runs), strict=True):
        row[columns(run.traits.outcome_names)] = np.frombuffer(run.outcome_values)
        for name, value in run.pairing.outcomes if run.pairing else ():
            row[column_of.get(name, -1)] = value
    keys = pd.DataFrame(runs, columns=["cell", "seed"]).astype({"cell": "str", "seed": "int64"})
    labelled = keys.join(pd.DataFrame.from_dict(cell_labels(config), orient="index"), on="cell")
    return pd.concat([labelled, pd.DataFrame(values[:, :-1], columns=names)], axis=1)


def cell_labels(config: StudyConfig) -> dict[str, dict[str, Any]]:
    """For each cell, its kind's usual labels and every other setting that some cell gives."""
    kind = kind_of(config.run)
    covered = {"provider", "prompt", *kind.labelled_settings}
    keys = dict.fromkeys(
        key
        for cell in config.cells.values()
        for key in cell.keys
        if key not in covered and not any(within(key, part) for part in _WITHOUT_COLUMN)
    )
    labels = {}
    for name, cell in config.cells.items():
        settings = cell.config.model_dump(mode="json") if keys else {}
        labels[name] = kind.labels(cell.config) | {key: _label(lookup(settings, key)) for key in keys}
    for key in keys:  # A column has one type.
        if len({isinstance(row[key], str) for row in labels.values() if row[key] is not None}) > 1:
            for row in labels.values():
                row[key] = None if row[key] is None else str(row[key])
    return labels


def _label(value: Any) -> Any:
    return None if value is ABSENT else json.dumps(value) if isinstance(value, list | dict) else value
