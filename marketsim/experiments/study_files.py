"""A study's own files, which cover all of its current runs on disk."""

import json
from typing import Any

import pandas as pd

from marketsim.config.study import Config
from marketsim.experiments.plan import StudyPlan
from marketsim.experiments.trees import ABSENT, lookup, within
from marketsim.outcomes import outcome_names, outcomes_version, run_outcomes
from marketsim.outcomes.wealth import twin_excess_return
from marketsim.store.files import json_bytes, parquet_bytes, write_whole
from marketsim.store.manifest import treatment_labels
from marketsim.store.studies import FORMAT_VERSION

_LABELLED = ("llm.share", "llm.policy", "llm.memory", "market.mechanism", "provider.name", "provider.model", "baseline")
_TWIN_COLUMNS = ["replaced_type", "stratum", "initial_wealth", "final_wealth", "holding_wealth"]


def cell_labels(config: Config) -> dict[str, dict[str, Any]]:
    """For each cell, the usual labels and every other setting that some cell gives."""
    keys = dict.fromkeys(
        key
        for cell in config.cells.values()
        for key in cell.keys
        if key not in (*_LABELLED, "provider") and not within(key, "prompt")
    )
    labels = {}
    for name, cell in config.cells.items():
        settings = cell.config.model_dump(mode="json")
        labels[name] = treatment_labels(cell.config) | {key: _label(lookup(settings, key)) for key in keys}
    return labels


def _label(value: Any) -> Any:
    return None if value is ABSENT else json.dumps(value) if isinstance(value, list | dict) else value


def write_design(plan: StudyPlan) -> None:
    config, labels = plan.config, cell_labels(plan.config)
    cells = {
        name: {
            "versus": cell.versus,
            "identity": plan.identities[name],
            "labels": labels[name],
            "settings": cell.config.model_dump(mode="json"),
        }
        for name, cell in config.cells.items()
    }
    design = {"format_version": FORMAT_VERSION, "study": config.study, "design": config.design}
    write_whole(plan.folder.path / "design.json", json_bytes({**design, "overrides": config.overrides, "cells": cells}))


def refresh_outcomes(plan: StudyPlan) -> int:
    """Recomputes, from the saved frames, the outcomes that another version defined. Returns how many runs had any."""
    stale = [key for key, manifest in plan.current.items() if manifest["outcomes_version"] != outcomes_version()]
    for cell, seed in stale:
        run = plan.folder.run(cell, seed)
        run.replace_outcomes(run_outcomes(run.load(), plan.config.cells[cell].config))
        plan.current[cell, seed] = run.manifest()
    return len(stale)


def write_outcomes(plan: StudyPlan) -> pd.DataFrame:
    config, labels = plan.config, cell_labels(plan.config)
    order = {name: index for index, name in enumerate(config.cells)}
    rows = [
        {"cell": cell, "seed": seed, **labels[cell], **plan.folder.run(cell, seed).outcomes()}
        | {"twin_excess_return": _twin(plan, cell, seed)}
        for cell, seed in sorted(plan.current, key=lambda run: (order[run[0]], run[1]))
    ]
    names = list(dict.fromkeys(name for cell in config.cells.values() for name in outcome_names(cell.config)))
    columns = ["cell", "seed", *next(iter(labels.values())), *names]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(names, "float64"))
    write_whole(plan.folder.path / "outcomes.parquet", parquet_bytes(table))
    return table


def _twin(plan: StudyPlan, cell: str, seed: int) -> float | None:
    versus = plan.config.cells[cell].versus
    if versus is None or (versus, seed) not in plan.current or not plan.config.cells[cell].config.replaced_count:
        return None
    agents, control = (plan.folder.run(name, seed).frame("agents", _TWIN_COLUMNS) for name in (cell, versus))
    return twin_excess_return(agents, control)
