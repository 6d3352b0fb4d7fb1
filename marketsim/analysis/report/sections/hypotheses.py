"""Shows the hypotheses, with a table for each status that `inference/hypothesis_status.py` gave them."""

from math import nan
from typing import Any

import pandas as pd

from marketsim.analysis.inference.adjustment import UNADJUSTED, adjustment_note, is_adjusted
from marketsim.analysis.inference.contrasts import MOCK_FLAG
from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.results import Exhibit, Results, Section, listed, seed_ranges
from marketsim.analysis.report.tables import MINUS, Table

_STATUSES = {
    "confirmatory": "The frozen hypotheses, on exactly the planned seeds.",
    "interim": "Nothing is decided until the planned seeds are complete.",
    "replication": "The frozen hypotheses on the further seeds. They do not change the planned tests.",
    "unplanned": "These are not in the frozen plan, and so decide nothing.",
    "pilot": "The frozen hypotheses on other seeds, run before the planned ones were complete. They decide nothing.",
}
_DRAWN = 24
_WITHOUT_TWINS = "without twins"
_ABOUT_TWINS = (
    "Free twins measure each seed's luck, which is taken from its difference with the coefficients of the frozen plan. "
    f"The interval includes their error. A row {_WITHOUT_TWINS} is the plain comparison, and decides nothing."
)


def hypotheses_section(results: Results) -> Section:
    effects = results.study.effects
    claims: list[Any] = effects[effects["hypothesis"].notna()].to_dict("records")
    exhibits: list[Exhibit] = [
        _table(results, status, family)
        for status in _STATUSES
        if (family := [claim for claim in claims if claim["status"] == status])
    ]
    if estimated := [claim for claim in claims if claim["pairs"]]:
        exhibits.append(_forest(results, estimated))
    return Section(
        "Hypotheses",
        exhibits,
        [text for kind, text in results.kind.contrast_explanations.items() if any(c["kind"] == kind for c in claims)],
    )


def claim_notes(claim: Any) -> list[str]:
    """A contrast's missing pairs and flags. The mock flag is left to the warning under each table."""
    missing = [] if pd.isna(claim["missing_seeds"]) else claim["missing_seeds"].split()
    flags = [] if pd.isna(claim["flags"]) else [flag for flag in claim["flags"].split("; ") if flag != MOCK_FLAG]
    notes = [f"no pair for seeds {seed_ranges(map(int, missing))}"] if missing else []
    return [*notes, listed(flags, 5)] if flags else notes


def claim_cells(results: Results, claim: Any) -> list[str]:
    name = claim["hypothesis"]
    designed = results.study.design.settings["hypotheses"]
    if claim["status"] == "unplanned" and name in designed:
        return list(designed[name]["weights"])
    return list(results.plan.hypotheses[name].weights)


def _table(results: Results, status: str, family: list[Any]) -> Table:
    rows, notes = [], []
    for claim in family:
        measure = results.measure(claim["outcome"])
        name = results.marked(claim["hypothesis"], claim_cells(results, claim))
        numbers = [claim[key] * measure.scale for key in ("estimate", "ci_low", "ci_high")]
        outcome = f"{measure.words} ({measure.difference_unit})"
        rows.append([name, outcome, claim["pairs"], *numbers, claim["p"], claim["p_adjusted"], _verdict(claim)])
        facts = [contrast_words(claim), *([] if pd.isna(claim["kind"]) else [claim["kind"]])]
        facts += filter(None, [adjustment_note(claim)])
        if is_adjusted(claim):
            plain = [claim[key] * measure.scale for key in UNADJUSTED]
            rows.append(
                [f"{name}, {_WITHOUT_TWINS}", outcome, claim["pairs"], *plain, claim["unadjusted_p"], nan, None]
            )
        if claim["test"] == "equivalence":
            facts.append(
                f"a test of equivalence within {claim['margin'] * measure.scale:g} ({measure.difference_unit})"
            )
        if (confidence := claim.get("confidence", 1 - results.plan.alpha)) != 1 - results.plan.alpha:
            facts.append(f"its t interval has {100 * confidence:g}% confidence")
        notes.append(f"{name}: {'; '.join([*facts, *claim_notes(claim)])}.")
    headings = ["hypothesis", "outcome", "pairs", "estimate", "low", "high", "p", "adjusted p", "result"]
    method = (
        f"{_STATUSES[status]} An estimate is the mean paired difference, from low to high its {results.confidence} "
        "interval. p is from a sign-flip test unless stated, and is adjusted by Holm's method. "
        + ("The interval inverts the test." if "confidence" in family[0] else "The interval is Student's t.")
    )
    return Table(
        "hypotheses" if status in ("confirmatory", "interim") else f"hypotheses_{status}",
        f"{status.capitalize()} hypotheses",
        pd.DataFrame(rows, columns=headings).drop(columns=[] if status == "confirmatory" else ["result"]),
        [*notes, method, *([_ABOUT_TWINS] if any(map(is_adjusted, family)) else [])],
        results.warning(cell for claim in family for cell in claim_cells(results, claim)),
        mixed_units=True,
    )


def contrast_words(claim: Any) -> str:
    if pd.isna(claim["versus"]):
        return f"{claim['cell']} against 0"
    versus = f"({claim['versus']})" if " + " in claim["versus"] else claim["versus"]
    return f"{claim['cell']} {MINUS} {versus}".strip()


def _verdict(claim: Any) -> str:
    if pd.isna(claim["p_adjusted"]):
        return "not testable"
    if claim["test"] == "equivalence":
        return "equivalent" if claim["rejected"] else "not shown equivalent"
    return "significant" if claim["rejected"] else "not significant"


def _forest(results: Results, claims: list[Any]) -> Figure:
    shown, panels = claims[:_DRAWN], []
    for outcome in dict.fromkeys(claim["outcome"] for claim in shown):
        measure, members = results.measure(outcome), [claim for claim in shown if claim["outcome"] == outcome]
        series, rows = [], list[str]()
        for claim in members:
            name = results.marked(claim["hypothesis"], claim_cells(results, claim))
            drawn = [(name, claim["status"], ("estimate", "ci_low", "ci_high"))]
            drawn += [(_WITHOUT_TWINS, _WITHOUT_TWINS, UNADJUSTED)] if is_adjusted(claim) else []
            for row, label, keys in drawn:
                estimate, low, high = (claim[key] * measure.scale for key in keys)
                style = [*_STATUSES, _WITHOUT_TWINS].index(label)
                series.append(Series("points", [estimate], [len(rows)], label, style, ([low], [high])))
                rows.append(row)
        panels.append(Panel(measure.words, f"estimate ({measure.difference_unit})", "", series, rows, zero=True))
    notes = [f"Estimates with {results.confidence} intervals, which are not adjusted for the family's size."]
    if len(shown) < len(claims):
        notes.append(f"The first {len(shown)} of {len(claims)}; the tables have all.")
    warning = results.warning(cell for claim in shown for cell in claim_cells(results, claim))
    return Figure("hypotheses", "Forest plot of the hypotheses", panels, notes, warning, most_columns=2)
