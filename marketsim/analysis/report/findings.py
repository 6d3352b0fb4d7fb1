"""The study's results in plain sentences, with which the report opens.

Only a confirmatory test is said to find anything, and only a test of equivalence to show that an effect is small.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from marketsim.analysis.inference.adjustment import UNADJUSTED, is_adjusted
from marketsim.analysis.inference.statistics import adjusted
from marketsim.analysis.report.results import Results, Section, counted
from marketsim.analysis.report.sections.exploratory import ESTIMATES, exploratory_effects
from marketsim.analysis.report.sections.hypotheses import claim_cells, claim_notes, contrast_words
from marketsim.analysis.report.tables import number, p_value
from marketsim.kind import NO_UNIT, Measure

_HYPOTHESES, _LEADS = 12, 3
_ORDER = ("confirmatory", "interim", "replication", "unplanned", "pilot")
_UNDECIDED = {
    "interim": "the test of {} is undecided until the planned seeds are complete",
    "replication": "the test of {} is repeated on further seeds, which do not change the planned test",
    "unplanned": "this test of {} is not that of the frozen plan, and decides nothing",
    "pilot": "the pilot's estimate for {} decides nothing",
}
_UNITS = {"%": "percentage points", "period": "periods", "currency": "currency units"}
_WITHOUT_UNIT = (NO_UNIT, "own unit", "count")


class Finding(NamedTuple):
    headline: str
    text: str
    caveats: str = ""


def findings(results: Results, sections: Sequence[Section]) -> list[Finding]:
    """The hypotheses in the design's order, then what the sections contribute, and then the exploratory contrasts."""
    if not results.finished:
        return [Finding("", "No run has finished, so there are no findings yet.")]
    effects = results.study.effects
    claims: list[Any] = effects[effects["hypothesis"].notna()].to_dict("records")
    # A pilot has run none of the planned seeds, so its own estimates come before the tests that have no pairs yet.
    claims.sort(key=lambda claim: (claim["status"] == "interim" and not claim["pairs"], _ORDER.index(claim["status"])))
    found = [
        *_hypotheses(results, claims),
        *(Finding("", sentence) for section in sections for sentence in section.findings),
        *_exploratory(results, has_hypotheses=bool(claims)),
    ]
    return found or [Finding("", "The study tests no hypothesis and compares no cells. This page describes its runs.")]


def _hypotheses(results: Results, claims: list[Any]) -> Iterator[Finding]:
    unexplained = dict(results.kind.contrast_explanations)
    for claim in claims[:_HYPOTHESES]:
        cells = claim_cells(results, claim)
        verdict, reading = _verdict(results, claim, cells)
        estimate = _estimate(results, claim, cells, with_p=claim["status"] in ("confirmatory", "replication"))
        caveats = [
            None if pd.isna(claim["kind"]) else f"The contrast measures the {claim['kind']}.",
            unexplained.pop(claim["kind"], None),
        ]
        headline = f"{results.marked(claim['hypothesis'], cells)}: {verdict}."
        yield Finding(
            headline, _joined(estimate, reading, _without_twins(results, claim), _caution(claim)), _joined(*caveats)
        )
    if len(claims) > _HYPOTHESES:
        yield Finding("", f"These are the first {_HYPOTHESES} of {len(claims):,} tests. The tables below have all.")


def _verdict(results: Results, claim: Any, cells: list[str]) -> tuple[str, str | None]:
    """The headline's words, and a sentence on how to read them."""
    measure, alpha = results.measure(claim["outcome"]), results.plan.alpha
    is_equivalence = claim["test"] == "equivalence"
    margin = _with_unit(f"{claim['margin'] * measure.scale:g}", measure)
    if claim["status"] != "confirmatory":
        claimed = f"The hypothesis is that the effect lies within {margin} of 0." if is_equivalence else None
        return _UNDECIDED[claim["status"]].format(measure.words), claimed
    if pd.isna(claim["p_adjusted"]):
        return f"the planned test of {measure.words} could not be made", None
    if is_equivalence and claim["rejected"]:
        return f"the planned test finds any effect on {measure.words} to be smaller than {margin}", None
    if is_equivalence:
        reading = "A test of equivalence that fails shows neither an effect nor its absence."
        return f"the planned test cannot rule out an effect on {measure.words} of {margin} or more", reading
    if claim["rejected"]:
        change, side = ("an increase", "above") if claim["estimate"] > 0 else ("a decrease", "below")
        if _is_of_two_cells(claim, cells):
            return f"the planned test finds {change} in {measure.words}", None
        return f"the planned test finds that the contrast in {measure.words} is {side} 0", None
    reading = "That does not show that there is no effect."
    if _smallest_adjusted_p(results, claim["hypothesis"]) > alpha:
        reading = f"{reading} With so few pairs, even a large one could not have reached an adjusted p of {alpha:g}."
    if claim["p"] <= alpha:
        reading = f"{reading} The interval is not adjusted for the number of hypotheses, and the test is."
    return f"the planned test is inconclusive about {measure.words}", reading


def _smallest_adjusted_p(results: Results, hypothesis: str) -> float:
    """If every planned test had come out as clearly as its pairs allow. A test of equivalence has no such floor."""
    effects = results.study.effects
    family = effects[(effects["status"] == "confirmatory") & effects["p"].notna()]
    at_best = adjusted(family["p_smallest"].fillna(0).to_numpy(), "holm")
    return float(at_best[family["hypothesis"].tolist().index(hypothesis)])


def _estimate(results: Results, claim: Any, cells: list[str], *, with_p: bool) -> str:
    if not claim["pairs"]:
        return "There is no estimate, since no seed has the outcome in all of its cells."
    measure = results.measure(claim["outcome"])
    estimate, low, high = (claim[key] * measure.scale for key in ESTIMATES)
    largest = max(abs(one) for one in (estimate, low, high) if math.isfinite(one))
    mean = "the adjusted mean" if is_adjusted(claim) else "the mean"
    if cells == [claim["cell"]]:
        result = f"{mean} in {claim['cell']} was {_with_unit(number(estimate, largest), measure)}"
    elif not _is_of_two_cells(claim, cells):
        result = f"the contrast {contrast_words(claim)} averaged {_with_unit(number(estimate, largest), measure)}"
    elif estimate:
        size, direction = _with_unit(number(abs(estimate), largest), measure), "higher" if estimate > 0 else "lower"
        result = f"{mean} was {size} {direction} in {claim['cell']} than in {claim['versus']}"
    else:
        result = f"{mean} was the same in {claim['cell']} as in {claim['versus']}"
    details = []
    if low < high:  # Pairs that all differ alike give a single point, which would read as certainty.
        confidence = claim.get("confidence", 1 - results.plan.alpha)  # Version 0.1.0 did not store it.
        if estimate < 0 and _is_of_two_cells(claim, cells):  # The sentence says "lower", and gives the size.
            details.append(f"a difference of {number(estimate, largest)}")
        details.append(f"{100 * confidence:g}% interval {number(low, largest)} to {number(high, largest)}")
    if with_p and not pd.isna(claim["p_adjusted"]):
        p = p_value(claim["p_adjusted"])
        name = "adjusted p of equivalence" if claim["test"] == "equivalence" else "adjusted p"
        details.append(f"{name} {p.replace('<', '< ')}" if p.startswith("<") else f"{name} = {p}")
    seeds = counted(claim["pairs"], "paired seed" if len(cells) > 1 else "seed")
    return f"Over {seeds}, {result} ({'; '.join(details)})." if details else f"Over {seeds}, {result}."


def _without_twins(results: Results, claim: Any) -> str | None:
    if not (is_adjusted(claim) and claim["pairs"]):
        return None
    measure = results.measure(claim["outcome"])
    estimate, low, high = (claim[key] * measure.scale for key in UNADJUSTED)
    largest = max(abs(one) for one in (estimate, low, high) if math.isfinite(one))
    interval = f" (interval {number(low, largest)} to {number(high, largest)})" if low < high else ""
    plain = _with_unit(number(estimate, largest), measure)
    return f"The estimate is adjusted by free twins; without them it is {plain}{interval}."


def _with_unit(amount: str, measure: Measure) -> str:
    return amount if measure.unit in _WITHOUT_UNIT else f"{amount} {_UNITS.get(measure.unit, measure.unit)}"


def _is_of_two_cells(claim: Any, cells: list[str]) -> bool:
    """Whether the contrast is one cell less another, with weights of 1."""
    return len(cells) == 2 and set(cells) == {claim["cell"], claim["versus"]}


def _caution(claim: Any) -> str | None:
    notes = claim_notes(claim)
    return f"Caution: {'; '.join(notes)}." if notes else None


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _exploratory(results: Results, *, has_hypotheses: bool) -> Iterator[Finding]:
    """Without hypotheses, the clearest contrasts of the usual outcomes are named too."""
    effects, alpha = exploratory_effects(results), results.plan.alpha
    if effects.empty:
        return
    small = effects[effects["p_adjusted"] <= alpha]
    count = f"Of {counted(len(effects), 'exploratory contrast')}, {f'{len(small):,}' if len(small) else 'none'}"
    sentences = [f"{count} {'have' if len(small) > 1 else 'has'} an adjusted p of at most {alpha:g}."]
    if len(small):
        sentences.append("Such contrasts suggest hypotheses for a new study, and confirm none.")
    else:
        sentences.append("That does not show that there are no effects.")
        if not (effects["p_smallest"] <= alpha).any():
            sentences.append("With so few pairs, none could have reached it.")
    headline = "Beyond the hypotheses" if has_hypotheses else "The study has no hypothesis, and so confirms nothing"
    yield Finding(f"{results.marked(headline, results.finished)}.", " ".join(sentences))
    if has_hypotheses:
        return
    usual = small[small["outcome"].isin(results.headline_outcomes(results.finished, 100))]
    between_cells = usual[usual["cell"].isin(results.cells) & usual["versus"].isin(results.cells)]
    leads: list[Any] = between_cells.sort_values("p_adjusted", kind="stable").to_dict("records")[:_LEADS]
    for claim in leads:
        cells = [claim["cell"], claim["versus"]]
        headline = f"{results.marked('Exploratory', cells)}: {results.measure(claim['outcome']).words}."
        text = _joined(_estimate(results, claim, cells, with_p=True), _caution(claim))
        yield Finding(headline, text)
