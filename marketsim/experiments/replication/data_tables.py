"""A study's tables in the formats that other programs read, and their data dictionary."""

import io
import re
import warnings
from collections.abc import Iterable, Mapping

import pandas as pd

from marketsim.analysis.dictionary import COMMON_LABELS, EFFECTS, TWIN_RUNS
from marketsim.experiments.replication.coding_files import coding_meanings
from marketsim.experiments.replication.csv_text import csv_bytes
from marketsim.experiments.replication.twin_checks import twins_table
from marketsim.kind.outcomes import study_outcome_names
from marketsim.messages.column_meanings import ANSWERS
from marketsim.store.codings import Coding
from marketsim.store.studies import Study
from marketsim.store.twins import read_twins

_STATA_NAME_CHARS, _STATA_LABEL_CHARS = 32, 80


def data_tables(study: Study, run_columns: Mapping[str, list[str]], codings: Iterable[Coding]) -> dict[str, bytes]:
    """The dictionary also covers the tables of the runs, whose columns are given, and those of the codings."""
    outcomes = study.outcomes
    meanings = _meanings(study)
    names = _stata_names(list(outcomes.columns))
    rows = [("outcomes", column, names[column], text) for column, text in meanings.items()]
    rows += [("effects", column, "", EFFECTS[column]) for column in study.effects.columns]
    for table, columns in run_columns.items():
        rows += [(table, column, "", _run_column_meaning(study, table, column)) for column in columns]
    rows += [(table, column, "", text) for coding in codings for table, column, text in coding_meanings(coding)]
    twins = {"twins.csv": csv_bytes(twins_table(study))} if read_twins(study.path, study.plan) else {}
    rows += [("twins", column, "", text) for column, text in TWIN_RUNS.items() if twins]
    return {
        **twins,
        "outcomes.csv": csv_bytes(outcomes, flags_as_numbers=False),
        "outcomes.dta": _stata(
            outcomes.rename(columns=names), {names[column]: text for column, text in meanings.items()}
        ),
        "effects.csv": csv_bytes(study.effects, flags_as_numbers=False),
        "dictionary.csv": csv_bytes(pd.DataFrame(rows, columns=["table", "column", "stata_name", "meaning"])),
    }


def _meanings(study: Study) -> dict[str, str]:
    cells, outcomes = study.config.cells.values(), set(study_outcome_names(study.config))
    own = {
        name: f"The researcher's own outcome, {one.target}."
        for cell in cells
        for name, one in cell.config.outcomes.items()
    }

    def meaning(column: str) -> str:
        known = own.get(column) or COMMON_LABELS.get(column) or study.kind.meaning(column)
        return known or f"The {'outcome' if column in outcomes else 'setting'} {column}."

    return {column: meaning(column) for column in study.outcomes.columns}


def _run_column_meaning(study: Study, table: str, column: str) -> str:
    if column in ("cell", "seed"):
        return COMMON_LABELS[column]
    known = study.kind.column_meaning(table, column) or (ANSWERS.get(column) if table == "decisions" else None)
    return known or f"The column {column} of a run's {table}, which its kind of experiment does not describe."


def _stata_names(columns: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for position, column in enumerate(columns):
        name = re.sub(r"\W", "_", column, flags=re.ASCII)
        if len(name) > _STATA_NAME_CHARS or name in names.values():
            name = f"v{position}_{name[-(_STATA_NAME_CHARS - len(str(position)) - 2) :]}"
        names[column] = name
    return names


def _stata(table: pd.DataFrame, meanings: dict[str, str]) -> bytes:
    """Stata has no null text, and no integer that holds every seed."""
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    table = table.assign(**{name: table[name].astype(object).fillna("").map(str).astype(object) for name in text})
    if table["seed"].max() > 2**53:
        table = table.assign(seed=table["seed"].map(str).astype(object))
    labels = {name: text[:_STATA_LABEL_CHARS] for name, text in meanings.items()}
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=pd.errors.PossiblePrecisionLoss):
        table.to_stata(content, write_index=False, version=118, variable_labels=labels)
    return content.getvalue()
