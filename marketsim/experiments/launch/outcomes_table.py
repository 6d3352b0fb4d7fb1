"""`outcomes.parquet`: a row for each current run, with its cell's labels and its outcomes."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from marketsim.config.study import StudyConfig
from marketsim.config.trees import ABSENT, lookup, within
from marketsim.kind import kind_of
from marketsim.kind.outcomes import study_outcome_names
from marketsim.store import StudyFolder

# A cell may set these, and they get no column: the usual labels cover them, or they are too long for one.
_WITHOUT_COLUMN = (
    "baseline", "outcomes", "provider.name", "provider.model", "prompt.name", "prompt.system", "prompt.user",
    "prompt.parts", "prompt.personas",
)  # fmt: skip


def outcomes_table(config: StudyConfig, folder: StudyFolder, current: Collection[tuple[str, int]]) -> pd.DataFrame:
    kind, names = kind_of(config.run), study_outcome_names(config)
    order = {name: index for index, name in enumerate(config.cells)}
    runs = sorted(current, key=lambda run: (order[run[0]], run[1]))
    values = np.empty((len(runs), len(names)))
    for row, (name, seed) in zip(values, runs, strict=True):
        cell, run = config.cells[name], folder.run(name, seed)
        outcomes = run.outcomes()
        if cell.versus and (cell.versus, seed) in current:
            outcomes |= kind.measure_pair(cell.config, run.frame, folder.run(cell.versus, seed).frame)
        row[:] = [outcomes.get(outcome) for outcome in names]
    keys = pd.DataFrame(runs, columns=["cell", "seed"]).astype({"cell": "str", "seed": "int64"})
    labelled = keys.join(pd.DataFrame.from_dict(cell_labels(config), orient="index"), on="cell")
    return pd.concat([labelled, pd.DataFrame(values, columns=names)], axis=1)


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
