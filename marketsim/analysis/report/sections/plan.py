"""What was planned, and how much of it has been run."""

import json

import pandas as pd

from marketsim.analysis.report.figures.shapes import shortened
from marketsim.analysis.report.results import OLD_MARK, TABLE_CELLS, Results, Section, listed, seed_ranges
from marketsim.analysis.report.tables import Table
from marketsim.config.trees import ABSENT, lookup

_SHOWN_DEVIATIONS, _SHOWN_TERMS = 200, 60


def alerts(results: Results) -> list[str]:
    """What a reader must know before any number."""
    found, planned = results.study.flags, set(results.plan.seeds)
    short = [cell for cell in results.cells if not planned.issubset(results.seeds(cell))]
    if results.kind.deterministic and short:
        found.append(f"These cells have no result, and are in no figure or table below the plan: {listed(short)}.")
    elif not results.finished:
        found.append("No run has finished yet. Launch the study again to resume it.")
    elif short:
        found.append(f"The study is unfinished. These cells lack planned seeds: {listed(short)}.")
    if redefined := results.redefined:
        found.append(
            "These are the figures that the study was stored with. The installed marketsim has since redefined "
            f"{redefined}, so do not pool or compare them with those of a newer study."
            + (f" Those outcomes are marked {OLD_MARK}." if redefined.outcomes else "")
        )
    if count := len(results.plan.deviations):
        found.append(f"The design has departed from its frozen plan. Deviations on record: {count:,}.")
    return found


def plan_section(results: Results) -> Section:
    plan = results.plan
    size = (
        "Each is one run without chance, so differences between them are exact."
        if results.kind.deterministic
        else f"Seeds: {len(plan.seeds):,} ({seed_ranges(plan.seeds)}). "
        f"Hypotheses: {len(plan.hypotheses)}, at a family-wise level of {plan.alpha:g}."
    )
    text = [f"Frozen at {plan.frozen_at}, with the hash {plan.hash}.", f"Cells: {len(plan.cells):,}. {size}"]
    tables = [*_coefficients(results), _cells(results)]
    if not plan.deviations:
        return Section("Plan", tables, [*text, "There are no deviations from it."])
    rows = [(one.noticed_at, one.change) for one in plan.deviations[:_SHOWN_DEVIATIONS]]
    total = len(plan.deviations)
    notes = [f"The first {len(rows)} of {total:,}; plan.json has all."] if len(rows) < total else []
    deviations = Table(
        "deviations", "Deviations from the plan", pd.DataFrame(rows, columns=["noticed", "change"]), notes
    )
    return Section("Plan", [deviations, *tables], text)


def _coefficients(results: Results) -> list[Table]:
    sizes, adjustment = results.plan.twins, results.plan.adjustment
    if not (sizes and adjustment and adjustment.terms):
        return []
    rows = [
        (name, term.cell, term.policy or "the cell itself", term.coefficient)
        for name, terms in adjustment.terms.items()
        for term in terms
    ]
    notes = [
        f"Fitted on {sizes.fitting_seeds:,} free seeds before any model was asked. A twin's luck is its mean over up "
        f"to {sizes.redraws} runs on a seed, less its mean on {sizes.free_seeds:,} free seeds of that seed's own.",
        *([f"The first {_SHOWN_TERMS} of {len(rows):,}; plan.json has all."] if rows[_SHOWN_TERMS:] else []),
    ]
    frame = pd.DataFrame(rows[:_SHOWN_TERMS], columns=["hypothesis", "cell", "twin", "coefficient"])
    return [Table("twins", "Coefficients of the free twins", frame, notes)]


def _cells(results: Results) -> Table:
    shown, notes = results.sample(list(results.cells), TABLE_CELLS)
    rows = [
        (results.marked(cell), results.cells[cell].versus, len(results.seeds(cell)), own_settings(results, cell))
        for cell in shown
    ]
    frame = pd.DataFrame(rows, columns=["cell", "compared with", "runs", "own settings"])
    return Table("cells", "Cells", frame, notes, results.warning(shown))


def own_settings(results: Results, cell: str) -> str:
    """What the design file says about the cell, in short."""
    levels, keys = results.cells[cell].levels, results.cells[cell].keys
    parts = [f"{key}={level}" for key, level in levels.items()] or [_setting(results, cell, key) for key in keys]
    return listed([part.removeprefix("population.types.") for part in parts], 6)


def _setting(results: Results, cell: str, key: str) -> str:
    if (value := lookup(results.settings(cell), key)) is ABSENT:
        return key  # Such as `baseline`, whose name the saved settings do not hold.
    if key == "shocks":
        words = " and ".join(f"{one['kind']} {one['size']:g} at tick {one['tick']}" for one in value) or "none"
    elif isinstance(value, dict) and key.endswith(("prompt", "provider")):
        words = value.get("model") or value["name"]
    else:
        words = value if isinstance(value, str) else json.dumps(value)
    return f"{key}={shortened(words, 80)}"
