"""Effects that no hypothesis names: across variants, by factor, and all of them as a table."""

from typing import Any

import pandas as pd

from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.figures.shapes import shortened
from marketsim.analysis.report.results import TABLE_CELLS, Exhibit, Results, Section
from marketsim.analysis.report.sections.hypotheses import claim_notes
from marketsim.analysis.report.sections.plan import own_settings
from marketsim.analysis.report.tables import Table

_MAIN_EFFECT = "main effect"
_GROUPS, _ROWS = 3, 2000
_ESTIMATES = ["estimate", "ci_low", "ci_high"]


def specifications_section(results: Results) -> Section:
    """Variants have one dose and one set of shocks, and their controls one policy."""
    groups: dict[str, list[str]] = {}
    for cell in results.with_models:
        if versus := results.versus(cell):
            alike = [results.labels(cell)["llm_share"], results.settings(cell)["shocks"]]
            groups.setdefault(repr([alike, results.labels(versus)["llm_policy"]]), []).append(cell)
    varied = sorted((cells for cells in groups.values() if len(cells) > 1), key=len, reverse=True)
    exhibits = [one for place, cells in enumerate(varied[:_GROUPS]) for one in _specification(results, cells, place)]
    text = [f"The largest {_GROUPS} of {len(varied):,} groups of variants."] if len(varied) > _GROUPS else []
    return Section("Specifications", exhibits, text)


def _specification(results: Results, cells: list[str], place: int) -> list[Exhibit]:
    shown, sampled = results.sample(cells, TABLE_CELLS)
    effects = _exploratory(results)
    effects = effects[effects["versus"] == effects["cell"].map({cell: results.versus(cell) for cell in shown})]
    if not (outcomes := _compared(results, shown, effects, 3)):
        return []
    first = effects[effects["outcome"] == outcomes[0]].set_index("cell").reindex(shown).sort_values("estimate")
    order: list[str] = first.index.tolist()
    involved = {cell: [cell, str(results.versus(cell))] for cell in order}
    names = [results.marked(cell, involved[cell]) for cell in order]
    warning = results.warning(cell for pair in involved.values() for cell in pair)
    measure, name = results.measure(outcomes[0]), f"specifications_{place + 1}" if place else "specifications"
    notes = [
        f"Each variant less its control, with {results.confidence} intervals, in order of the effect on "
        f"{measure.words}. They are exploratory, and share their seeds.",
        *sampled,
    ]
    panels = [_panel(results, effects, outcome, order, names) for outcome in outcomes]
    table = pd.DataFrame(
        {
            "variant": names,
            "own settings": [own_settings(results, cell) for cell in order],
            "compared with": [results.versus(cell) for cell in order],
            "kind": first["kind"].to_numpy(),
            f"{measure.words} ({measure.difference_unit})": first["estimate"].to_numpy() * measure.scale,
            "low": first["ci_low"].to_numpy() * measure.scale,
            "high": first["ci_high"].to_numpy() * measure.scale,
            "adjusted p": first["p_adjusted"].to_numpy(),
        }
    ).drop(columns=["kind"] if first["kind"].isna().all() else [])
    flagged = [
        f"{cell}: {'; '.join(found)}."
        for cell, claim in first.to_dict("index").items()
        if (found := claim_notes(claim))
    ]
    title = f"with {100 * results.labels(cells[0])['llm_share']:g}% of the traders replaced"
    return [
        Figure(name, f"The effect across variants, {title}", panels, notes, warning),
        Table(name, f"The variants {title}", table, flagged, warning, mixed_units=True),
    ]


def main_effects_section(results: Results) -> Section:
    effects = _exploratory(results)
    effects = effects[effects["kind"] == _MAIN_EFFECT]
    if effects.empty or not (outcomes := _compared(results, results.finished, effects, 6)):
        return Section("Main effects", [])
    levels = list(dict.fromkeys(effects["cell"]))
    shown, warning = levels[:TABLE_CELLS], results.warning(results.finished)
    names = [results.marked(_level(level), results.finished) for level in shown]
    notes = [
        f"Each value of a factor less its first, averaged over the other factors, with {results.confidence} intervals.",
        *([f"The first {len(shown)} of {len(levels):,} values."] if len(shown) < len(levels) else []),
    ]
    panels = [_panel(results, effects, outcome, shown, names) for outcome in outcomes]
    chosen = effects[effects["cell"].isin(shown) & (effects["outcome"] == outcomes[0])]
    title = f"Main effects on {results.measure(outcomes[0]).words}"
    frame = _frame(results, chosen).drop(columns=["effect of", "outcome"])
    return Section(
        "Main effects",
        [
            Figure("main_effects", "Main effects of the factors", panels, notes, warning),
            Table("main_effects", title, frame, notes[1:], warning, mixed_units=True),
        ],
    )


def exploratory_section(results: Results) -> Section:
    effects = _exploratory(results)
    if effects.empty:
        return Section("Exploratory effects", [])
    shown = effects.sort_values("p_adjusted", kind="stable").head(_ROWS)
    notes = [
        f"Every cell against its control on every outcome, with {results.confidence} intervals, smallest adjusted p "
        f"first. p is adjusted by Benjamini and Hochberg's method over all {len(effects):,} contrasts. They suggest "
        "hypotheses and confirm none, and a large p does not show that there is no effect.",
        *([f"The first {_ROWS:,} are shown; effects.parquet has all."] if len(effects) > _ROWS else []),
    ]
    frame, warning = _frame(results, shown), results.warning(results.finished)
    table = Table("exploratory_effects", "All contrasts", frame, notes, warning, mixed_units=True, searchable=True)
    return Section("Exploratory effects", [table])


def _exploratory(results: Results) -> pd.DataFrame:
    return results.study.effects[results.study.effects["status"] == "exploratory"]


def _compared(results: Results, cells: list[str], effects: pd.DataFrame, most: int) -> list[str]:
    estimated = set(effects["outcome"][effects["pairs"] > 0].unique())
    return [outcome for outcome in results.headline_outcomes(cells, 100) if outcome in estimated][:most]


def _level(name: str) -> str:
    return name.removeprefix("population.types.")


def _panel(results: Results, effects: pd.DataFrame, outcome: str, cells: list[str], names: list[str]) -> Panel:
    measure = results.measure(outcome)
    rows = effects[effects["outcome"] == outcome].set_index("cell").reindex(cells)
    estimate, low, high = rows[_ESTIMATES].to_numpy().T * measure.scale
    series = Series("points", estimate, range(len(cells)), interval=(low, high))
    return Panel(measure.words, f"difference ({measure.difference_unit})", "", [series], names, zero=True)


def _frame(results: Results, effects: pd.DataFrame) -> pd.DataFrame:
    claims: list[Any] = effects.to_dict("records")
    rows, factorial = [], results.marked("", results.finished)
    for claim in claims:
        measure, by_factor = results.measure(claim["outcome"]), claim["kind"] == _MAIN_EFFECT
        sides = [
            _level(claim[side]) + factorial if by_factor else results.marked(claim[side]) for side in ("cell", "versus")
        ]
        numbers = [*(claim[key] * measure.scale for key in _ESTIMATES), claim["p"], claim["p_adjusted"]]
        notes = shortened("; ".join(claim_notes(claim)), 300)
        kind = "a factor" if by_factor else None if pd.isna(claim["kind"]) else claim["kind"].removeprefix("effect of ")
        rows.append([*sides, kind, claim["outcome"], measure.difference_unit, claim["pairs"], *numbers, notes])
    headings = ["cell", "versus", "effect of", "outcome", "unit", "pairs", "estimate", "low", "high", "p", "adjusted p"]
    frame = pd.DataFrame(rows, columns=[*headings, "flags"])
    return frame if any(frame["flags"]) else frame.drop(columns="flags")
