"""Each cell with a model against both of its matched controls."""

import pandas as pd

from marketsim.analysis.inference.controls import BEYOND_VALUE_RULE, EXPLANATIONS, LLM_DECISIONS
from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.results import Results, Section, listed
from marketsim.analysis.report.sections.exploratory import ESTIMATES
from marketsim.analysis.report.tables import Table

_TITLE = "Models against their controls"
_POLICIES = {LLM_DECISIONS: "original", BEYOND_VALUE_RULE: "value_rule"}
_CELLS, _OUTCOMES = 16, 3


def controls_section(results: Results) -> Section:
    effects = results.study.effects
    matched = effects["status"].eq("exploratory") & effects["kind"].isin(_POLICIES)
    effects = effects[matched & effects["cell"].isin(results.with_models)].drop_duplicates(["cell", "kind", "outcome"])
    if effects.empty:
        return Section(_TITLE, [])
    cells, sampled = results.sample(list(dict.fromkeys(effects["cell"])), _CELLS)
    outcomes = results.headline_outcomes(cells, _OUTCOMES)
    text = [EXPLANATIONS[kind] for kind in _POLICIES]
    for kind, policy in _POLICIES.items():
        compared = set(effects["cell"][effects["kind"] == kind])
        if lacking := [cell for cell in results.with_models if cell not in compared]:
            text.append(
                f"There is no comparison with {policy} for {listed(lacking)}. Such a control is free: it is a cell "
                f"with the same settings and llm.policy: {policy}."
            )
    shown = effects[effects["cell"].isin(cells) & effects["outcome"].isin(outcomes)]
    notes = [f"Mean paired differences, with {results.confidence} intervals. They are exploratory.", *sampled]
    panels, warning = [_panel(results, shown, outcome, cells) for outcome in outcomes], results.warning(cells)
    figure = Figure("controls", "Each model cell less its matched controls", panels, notes, warning)
    table = Table(
        "controls", "Effects against the matched controls", _frame(results, shown), notes, warning, mixed_units=True
    )
    return Section(_TITLE, [figure, table], text)


def _panel(results: Results, effects: pd.DataFrame, outcome: str, cells: list[str]) -> Panel:
    measure, series = results.measure(outcome), []
    for style, (kind, policy) in enumerate(_POLICIES.items()):
        rows = effects[(effects["outcome"] == outcome) & (effects["kind"] == kind)]
        if len(rows):
            estimate, low, high = rows[ESTIMATES].to_numpy().T * measure.scale
            places = [cells.index(cell) + 0.3 * style - 0.15 for cell in rows["cell"]]
            series.append(Series("points", estimate, places, f"against {policy}", style, (low, high)))
    names = [results.marked(cell) for cell in cells]
    return Panel(measure.words, f"difference ({measure.difference_unit})", "", series, names, zero=True)


def _frame(results: Results, effects: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for claim in effects.sort_values("outcome", kind="stable").to_dict("records"):
        measure = results.measure(claim["outcome"])
        outcome, kind = f"{measure.words} ({measure.difference_unit})", claim["kind"].removeprefix("effect of ")
        numbers = [*(claim[key] * measure.scale for key in ESTIMATES), claim["p_adjusted"]]
        rows.append([outcome, results.marked(claim["cell"]), claim["versus"], kind, *numbers])
    headings = ["outcome", "cell", "versus", "effect of", "estimate", "low", "high", "adjusted p"]
    return pd.DataFrame(rows, columns=headings)
