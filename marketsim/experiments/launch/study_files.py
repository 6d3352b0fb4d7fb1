"""A study's own files, which cover all of its current runs on disk."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketsim.analysis.inference.calibration import ranked_cells
from marketsim.config.study import Config
from marketsim.config.trees import ABSENT, lookup, within
from marketsim.experiments.launch.study_flags import study_flags
from marketsim.experiments.planning.identity import package_digest
from marketsim.experiments.planning.workload import Saved, StudyPlan
from marketsim.hashing import digest
from marketsim.outcomes import outcome_names, outcomes_version, run_outcomes
from marketsim.outcomes.wealth import TWIN, twin_excess_return
from marketsim.store.files import json_bytes, parquet_bytes, write_whole
from marketsim.store.manifest import treatment_labels
from marketsim.store.studies import FORMAT_VERSION, Study

_LABELLED = ("llm.share", "llm.policy", "llm.memory", "market.mechanism", "provider.name", "provider.model")
_UNLABELLED = ("baseline", "prompt.system", "prompt.user", "prompt.parts", "prompt.personas", "prompt.name", "outcomes")
_TWIN_COLUMNS = ["replaced_type", "stratum", "initial_wealth", "final_wealth", "holding_wealth"]


def cell_labels(config: Config) -> dict[str, dict[str, Any]]:
    """For each cell, the usual labels and every other setting that some cell gives."""
    keys = dict.fromkeys(
        key
        for cell in config.cells.values()
        for key in cell.keys
        if key not in (*_LABELLED, "provider", "prompt") and not any(within(key, part) for part in _UNLABELLED)
    )
    labels = {}
    for name, cell in config.cells.items():
        settings = cell.config.model_dump(mode="json") if keys else {}
        labels[name] = treatment_labels(cell.config) | {key: _label(lookup(settings, key)) for key in keys}
    for key in keys:  # A column has one type.
        if len({isinstance(row[key], str) for row in labels.values() if row[key] is not None}) > 1:
            for row in labels.values():
                row[key] = None if row[key] is None else str(row[key])
    return labels


def _label(value: Any) -> Any:
    return None if value is ABSENT else json.dumps(value) if isinstance(value, list | dict) else value


def write_design(plan: StudyPlan) -> None:
    """Also freezes the plan, or notes how this launch departs from it."""
    config, labels = plan.config, cell_labels(plan.config)
    cells = {
        name: {
            **cell.model_dump(mode="json", exclude={"config"}),
            "identity": plan.identities[name],
            "labels": labels[name],
            "settings": cell.config.model_dump(mode="json"),
        }
        for name, cell in config.cells.items()
    }
    # Addresses belong to a machine, not to the study.
    machine = {"ray": {"address": None, "workers": None}, "tracking": {"uri": None}, "overrides": _portable(config)}
    settings = config.model_dump(mode="json", exclude={"cells", "search_path"}) | machine
    frozen, _ = plan.frozen()
    if frozen != plan.folder.plan():
        write_whole(plan.folder.path / "plan.json", json_bytes(frozen.model_dump(mode="json")))
    design = {"format_version": FORMAT_VERSION, "study": config.study, "design": config.design}
    write_whole(plan.folder.path / "design.json", json_bytes({**design, "settings": settings, "cells": cells}))


def _portable(config: Config) -> list[str]:
    return [line for line in config.overrides if not line.startswith(("ray", "tracking"))]


def pending_change(plan: StudyPlan) -> str | None:
    """What launching would do to the study, if anything."""
    if plan.jobs or plan.outdated:
        return f"add {len(plan.jobs)} runs and move {len(plan.outdated)} aside"
    if _stale_outcomes(plan):
        return "recompute its outcomes"
    parts: dict[str, Any] = {"hypotheses": True, "alpha": True, "cells": {"__all__": {"versus"}}}
    now, saved = (
        one.model_dump(include=parts) for one in (plan.config, Study(plan.folder.workspace, plan.folder.name).config)
    )
    return None if now == saved else "change its hypotheses or its controls"


def _stale_outcomes(plan: StudyPlan) -> list[tuple[str, int]]:
    versions = {name: outcomes_version(cell.config) for name, cell in plan.config.cells.items()}
    return [(cell, seed) for (cell, seed), saved in plan.current.items() if saved.outcomes_version != versions[cell]]


def refresh_outcomes(plan: StudyPlan) -> int:
    """Recomputes, from the saved frames, the outcomes that another version defined. Returns how many runs had any."""
    for cell, seed in (stale := _stale_outcomes(plan)):
        run, config = plan.folder.run(cell, seed), plan.config.cells[cell].config
        run.replace_outcomes(run_outcomes(run.load(), config), outcomes_version(config))
        plan.current[cell, seed] = Saved.of(run.manifest())
    return len(stale)


def write_results(plan: StudyPlan) -> None:
    """Writes the tables and the report, unless nothing that they are made from has changed."""
    folder, config = plan.folder, plan.config
    inputs = [
        config.model_dump(mode="json", include={"cells", "hypotheses", "targets", "definitions"}),
        str(folder.plan()),
    ]
    stamp = digest([package_digest(), inputs, sorted(saved.stamp for saved in plan.current.values())])
    names = ("outcomes.parquet", "effects.parquet", "report.html")
    if folder.state().get("stamp") == stamp and all((folder.path / name).exists() for name in names):
        return
    from marketsim.analysis.inference.effects import effects_table
    from marketsim.analysis.report import refresh_paper_files, write_report

    outcomes, study = outcomes_table(plan), Study(folder.workspace, folder.name)
    state = {"format_version": FORMAT_VERSION, "flags": study_flags(plan, outcomes)}
    write_whole(folder.path / "state.json", json_bytes(state))
    write_whole(folder.path / "outcomes.parquet", parquet_bytes(outcomes))
    write_whole(folder.path / "effects.parquet", parquet_bytes(effects_table(outcomes, config, study.plan)))
    if config.targets and len(outcomes):
        ranking = ranked_cells(outcomes, config.targets).to_csv(index=False).encode()
        write_whole(calibration_path(study), ranking)
    else:
        calibration_path(study).unlink(missing_ok=True)
    write_report(study)
    refresh_paper_files(study)
    write_whole(folder.path / "state.json", json_bytes({**state, "stamp": stamp}))


def calibration_path(study: Study) -> Path:
    return study.folder.workspace.results / "calibration" / f"{study.name}.csv"


def outcomes_table(plan: StudyPlan) -> pd.DataFrame:
    config, labels = plan.config, cell_labels(plan.config)
    order = {name: index for index, name in enumerate(config.cells)}
    runs = sorted(plan.current, key=lambda run: (order[run[0]], run[1]))
    names = list(dict.fromkeys(name for cell in config.cells.values() for name in outcome_names(cell.config)))
    values = np.empty((len(runs), len(names)))
    for row, (cell, seed) in zip(values, runs, strict=True):
        outcomes = plan.folder.run(cell, seed).outcomes() | {TWIN: _twin(plan, cell, seed)}
        row[:] = [outcomes.get(name) for name in names]
    keys = pd.DataFrame(runs, columns=["cell", "seed"]).astype({"cell": "str", "seed": "int64"})
    labelled = keys.join(pd.DataFrame.from_dict(labels, orient="index"), on="cell")
    return pd.concat([labelled, pd.DataFrame(values, columns=names)], axis=1)


def _twin(plan: StudyPlan, cell: str, seed: int) -> float | None:
    versus = plan.config.cells[cell].versus
    if versus is None or (versus, seed) not in plan.current or not plan.config.cells[cell].config.replaced_count:
        return None
    agents, control = (plan.folder.run(name, seed).frame("agents", _TWIN_COLUMNS) for name in (cell, versus))
    return twin_excess_return(agents, control)
