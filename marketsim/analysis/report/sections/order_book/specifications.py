"""The effect of LLM traders across variants of their model, prompt and settings."""

import pandas as pd

from marketsim.analysis.report.figures import Figure
from marketsim.analysis.report.results import TABLE_CELLS, Exhibit, Results, Section
from marketsim.analysis.report.sections.exploratory import effects_panel, estimated_outcomes, exploratory_effects
from marketsim.analysis.report.sections.hypotheses import claim_notes
from marketsim.analysis.report.sections.plan import own_settings
from marketsim.analysis.report.tables import Table

_GROUPS = 3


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
    effects = exploratory_effects(results)
    effects = effects[effects["versus"] == effects["cell"].map({cell: results.versus(cell) for cell in shown})]
    if not (outcomes := estimated_outcomes(results, shown, effects, 3)):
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
    panels = [effects_panel(results, effects, outcome, order, names) for outcome in outcomes]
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
