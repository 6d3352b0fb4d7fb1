"""A study's tables in the formats that other programs read, and their data dictionary."""

import io
import re
import warnings

import pandas as pd

from marketsim.analysis.dictionary import EFFECTS, meaning
from marketsim.analysis.report.tables import spreadsheet_safe
from marketsim.store.studies import Study

_STATA_NAME_CHARS, _STATA_LABEL_CHARS = 32, 80


def data_files(study: Study) -> dict[str, bytes]:
    outcomes = study.outcomes
    own = {name: one.target for cell in study.config.cells.values() for name, one in cell.config.outcomes.items()}
    meanings = {
        column: f"The researcher's own outcome, {own[column]}."
        if column in own
        else meaning(column) or f"The setting {column}."
        for column in outcomes.columns
    }
    names = _stata_names(list(outcomes.columns))
    rows = [("outcomes", column, names[column], text) for column, text in meanings.items()]
    rows += [("effects", column, "", EFFECTS[column]) for column in study.effects.columns]
    return {
        "outcomes.csv": _csv(outcomes),
        "outcomes.dta": _stata(
            outcomes.rename(columns=names), {names[column]: text for column, text in meanings.items()}
        ),
        "effects.csv": _csv(study.effects),
        "dictionary.csv": _csv(pd.DataFrame(rows, columns=["table", "column", "stata_name", "meaning"])),
    }


def _csv(table: pd.DataFrame) -> bytes:
    return spreadsheet_safe(table).to_csv(index=False, lineterminator="\r\n").encode()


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
