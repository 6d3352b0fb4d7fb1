"""The rows above a study's runs: its report, its hypotheses, its cells' means and its effects.

MLflow averages only the runs that a page has loaded, so the study's own figures are entries too. No metric of theirs
has an outcome's name, and so none can enter a mean over runs.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from marketsim.config.providers import names_mock
from marketsim.experiments.tracking.index import Entry
from marketsim.experiments.tracking.report_copy import with_working_menu
from marketsim.experiments.tracking.values import MOCK_TAGS, ROW_TYPE, Treatment, as_metrics, as_params
from marketsim.store.studies import Study

REPORT_KEY = "report"
STUDY_FILES = ("report.html", "effects.parquet", "outcomes.parquet", "plan.json")
TEST_METRICS = ("estimate", "ci_low", "ci_high", "p", "p_adjusted", "pairs")
_UNADJUSTED_METRICS = ("unadjusted_estimate", "unadjusted_ci_low", "unadjusted_ci_high", "unadjusted_p")
_TEST_PARAMS = ("status", "outcome", "kind", "test", "confidence", "margin", "flags", "adjustment")
_EFFECT_PREFIXES = {
    "estimate": "effect/", "ci_low": "ci_low/", "ci_high": "ci_high/", "p_adjusted": "p_adjusted/", "pairs": "pairs/",
}  # fmt: skip


def outcome_columns(study: Study) -> list[str]:
    labels = {key for cell in study.design.cells.values() for key in cell.labels}
    return [name for name in study.outcomes.select_dtypes("float").columns if name not in labels]


def summary_entries(study: Study, cells: Mapping[str, Treatment]) -> list[Entry]:
    """In the order in which the table shows them. Where no cell has two runs, the runs are the cells' means."""
    by_cell = study.outcomes.groupby("cell", sort=False)[outcome_columns(study)]
    means, counts, seeds = by_cell.mean(), by_cell.count(), by_cell.size()
    mocked = {name for name, cell in study.design.cells.items() if names_mock(cell.labels.get("provider"))}
    about = {"runs": len(study.outcomes), **({"flags": " ".join(study.flags)} if study.flags else {})}
    files = _files(study, means.assign(seeds=seeds))
    entries = [_entry(REPORT_KEY, "Report and effects", "report", about, {}, mock=bool(mocked), files=files)]
    entries += _hypotheses(study.effects)
    for name in (name for name in cells if name in seeds) if (seeds > 1).any() else ():
        fewer = {outcome: count for outcome, count in counts.loc[name].items() if 0 < count < seeds[name]}
        metrics = as_metrics(means.loc[name].to_dict(), "mean/") | as_metrics(fewer, "seeds_with/")
        metrics |= {**cells[name].metrics, "seeds": float(seeds[name])}
        params = {**cells[name].params, "cell": name}
        entries.append(_entry(f"cell {name}", f"{name}: mean", "cell", params, metrics, mock=name in mocked))
    return [*entries, *_effects(study.effects, cells)]


def _hypotheses(effects: pd.DataFrame) -> Iterator[Entry]:
    """The name holds the result, because MLflow's table shows no metric until its user chooses one."""
    from marketsim.analysis.inference.adjustment import is_adjusted

    seen = set()
    for row in effects[effects["hypothesis"].notna()].to_dict("records") if len(effects) else ():
        name = row["hypothesis"]
        key = f"hypothesis {name}" + (f" {row['status']}" if name in seen else "")  # The planned test comes first.
        seen.add(name)
        params = _about(row, "hypothesis", *_TEST_PARAMS)
        metrics = as_metrics({column: row[column] for column in (*TEST_METRICS, *_UNADJUSTED_METRICS) if column in row})
        title = f"{name} ({row['status']}): {_result(row)} in {row['outcome']}"
        if is_adjusted(row):
            title += f"; without twins {_result(row, 'unadjusted_')}"
        yield _entry(key, title, "hypothesis", params, metrics, mock=_is_mock(row))


def _result(row: Mapping[Any, Any], prefix: str = "") -> str:
    estimate, low, high = (row[prefix + column] for column in ("estimate", "ci_low", "ci_high"))
    if pd.isna(estimate):
        return "no estimate"
    return f"{estimate:+.3g}" if pd.isna(low) else f"{estimate:+.3g} [{low:.3g}, {high:.3g}]"


def _effects(effects: pd.DataFrame, cells: Mapping[str, Treatment]) -> Iterator[Entry]:
    """One for each exploratory contrast, with every outcome, and with the labels of the treated cell if it is one."""
    contrasts: dict[str, list[dict[Any, Any]]] = {}
    for row in effects[effects["hypothesis"].isna()].to_dict("records") if len(effects) else ():
        contrasts.setdefault(f"{row['cell']} vs {row['versus']}", []).append(row)
    for name, rows in contrasts.items():
        treatment = cells.get(rows[0]["cell"], Treatment({}, {}, ""))
        params, metrics = treatment.params | _about(rows[0], "status", "kind"), dict(treatment.metrics)
        for column, prefix in _EFFECT_PREFIXES.items():
            metrics |= as_metrics({row["outcome"]: row[column] for row in rows}, prefix)
        params |= {f"flags/{row['outcome']}": flags for row in rows if (flags := _cautions(row))}
        yield _entry(f"effect {name}", name, "effect", params, metrics, mock=any(map(_is_mock, rows)))


def _about(row: Mapping[Any, Any], *columns: str) -> dict[str, Any]:
    """The treated side is not called `cell`, so that grouping by cell does not average contrasts.

    The table of an earlier release may lack a column.
    """
    about = {"treated": row["cell"], **{column: row.get(column) for column in ("versus", *columns)}}
    return {name: value for name, value in about.items() if pd.notna(value)}


def _flags(row: Mapping[Any, Any]) -> list[str]:
    return row["flags"].split("; ") if isinstance(row["flags"], str) else []


def _is_mock(row: Mapping[Any, Any]) -> bool:
    from marketsim.analysis.inference.contrasts import MOCK_FLAG

    return MOCK_FLAG in _flags(row)


def _cautions(row: Mapping[Any, Any]) -> str:
    from marketsim.analysis.inference.contrasts import MOCK_FLAG

    return "; ".join(flag for flag in _flags(row) if flag != MOCK_FLAG)


def _entry(
    key: str,
    name: str,
    row_type: str,
    params: Mapping[str, Any],
    metrics: Mapping[str, float],
    *,
    mock: bool,
    files: Mapping[str, Path | bytes] | None = None,
) -> Entry:
    """The mark of the mock leads the name, where a narrow column cannot cut it off."""
    name = f"[mock] {name}" if mock else name
    params = as_params({**params, ROW_TYPE: row_type})
    return Entry(key, name[:250], params, metrics, MOCK_TAGS if mock else {}, files=files or {})


def _files(study: Study, means: pd.DataFrame) -> dict[str, Path | bytes]:
    """MLflow previews CSV, and not Parquet."""
    from marketsim.analysis.report.tables import spreadsheet_safe  # A launch with nothing to do loads no analysis.

    files: dict[str, Path | bytes] = {name: study.path / name for name in STUDY_FILES if (study.path / name).exists()}
    if "report.html" in files:
        files["report.html"] = with_working_menu((study.path / "report.html").read_bytes())
    providers = {name: cell.labels.get("provider") for name, cell in study.design.cells.items()}
    means.insert(0, "provider", means.index.map(providers))
    for name, table in (("effects.csv", study.effects), ("cell_means.csv", means.reset_index())):
        files[name] = spreadsheet_safe(table).to_csv(index=False).encode()
    return {f"study/{name}": content for name, content in files.items()}
