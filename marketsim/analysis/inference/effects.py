"""A study's table of effects. docs/statistics.md explains the methods and the columns."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from marketsim.analysis.inference import statistics
from marketsim.analysis.inference.adjustment import UNADJUSTED, WITHOUT_TWINS, Luck, luck_of
from marketsim.analysis.inference.contrasts import Contrast, SeedTable, main_effects
from marketsim.analysis.inference.hypothesis_status import Family, families
from marketsim.config.study import Hypothesis, StudyConfig
from marketsim.kind import Kind, kind_of
from marketsim.kind.outcomes import study_outcome_names
from marketsim.messages import BOOKKEEPING_OUTCOMES
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.twins import Twins

EXACT = "exact"
_TEXT = ("hypothesis", "status", "kind", "cell", "versus", "outcome", "test", "missing_seeds", "flags", "adjustment")
COLUMNS = (
    "hypothesis", "status", "kind", "cell", "versus", "outcome", "pairs", "estimate", "ci_low", "ci_high",
    "confidence", "p", "p_adjusted", "p_smallest", "rejected", "test", "margin", "missing_seeds", "flags",
)  # fmt: skip
ADJUSTED_COLUMNS = ("adjustment", *UNADJUSTED, "unadjusted_p")
"""The table of a study whose plan is adjusted has these too."""


@dataclass(frozen=True)
class _Claim:
    hypothesis: str | None
    status: str
    kind: str | None
    cell: str
    versus: str | None
    outcome: str
    contrast: Contrast
    margin: float | None = None
    edited: bool = False  # An edited hypothesis must not help another through Holm's steps.
    luck: Luck = Luck()  # noqa: RUF009


def effects_table(
    outcomes: pd.DataFrame, config: StudyConfig, plan: FrozenPlan, twins: Twins | None = None
) -> pd.DataFrame:
    """The hypotheses, family by family, and then every exploratory contrast."""
    seeds, kind = sorted(set(outcomes["seed"].tolist())), kind_of(config.run)
    finished = set(zip(outcomes["cell"].tolist(), outcomes["seed"].tolist(), strict=True))
    table_of = functools.cache(lambda chosen: SeedTable(outcomes, chosen, kind, config.cells))
    if kind.deterministic:
        return _frame([_exact_row(claim) for claim in _exploratory(table_of(tuple(seeds)), config)])
    rows = []
    for family in families(config, plan, finished, seeds):
        claims = list(_hypotheses(family, table_of(tuple(family.seeds)), config))
        rows += _tested_with_twins(_with_luck(claims, plan, twins or {}), plan.alpha)
    rows += _tested(list(_exploratory(table_of(tuple(seeds)), config)), plan.alpha, "fdr_bh")
    if not plan.adjust:
        return _frame(rows)
    return _frame([{"adjustment": None, **_as_unadjusted(row), **row} for row in rows], ADJUSTED_COLUMNS)


def single_effect(outcomes: pd.DataFrame, hypothesis: Hypothesis, alpha: float, kind: Kind) -> pd.Series:
    table = SeedTable(outcomes, sorted(set(outcomes["seed"].tolist())), kind)
    contrast = table.contrast(hypothesis.outcome, hypothesis.weights)
    claim = _Claim(
        None, "exploratory", None, *_sides(hypothesis.weights), hypothesis.outcome, contrast, hypothesis.margin
    )
    row = _frame(_tested([claim], alpha, "holm")).iloc[0]
    return row.drop(["hypothesis", "status", "kind", "p_adjusted", "rejected"]).rename(None)


def _hypotheses(family: Family, table: SeedTable, config: StudyConfig) -> Iterator[_Claim]:
    for name, one in family.hypotheses.items():
        contrast, departures = table.contrast(one.outcome, one.weights), family.departures.get(name, [])
        yield _Claim(
            name,
            "unplanned" if departures else family.status,
            kind_of(config.run).contrast_kind(one.weights, config.cells),
            *_sides(one.weights),
            one.outcome,
            replace(contrast, flags=[*contrast.flags, *departures]),
            one.margin,
            edited=bool(departures),
        )


def _with_luck(claims: list[_Claim], plan: FrozenPlan, twins: Twins) -> list[_Claim]:
    """A plan has one analysis, so nothing is confirmed while a twin that it needs is missing."""
    found = [
        replace(one, luck=luck_of(one.hypothesis, one.contrast, plan, twins))
        if one.hypothesis and one.status != "unplanned"
        else one
        for one in claims
    ]
    if any(one.luck.label == WITHOUT_TWINS for one in found):
        return [replace(one, status="interim") if one.status == "confirmatory" else one for one in found]
    return found


def _tested_with_twins(claims: list[_Claim], alpha: float) -> list[dict[str, object]]:
    """Holm's steps take the adjusted tests. The unadjusted ones are shown, and decide nothing."""
    plain = _tested(claims, alpha, "holm")
    if not any(claim.luck.label for claim in claims):
        return plain
    rows = _tested([replace(one, contrast=one.luck.taken_from(one.contrast)) for one in claims], alpha, "holm")
    return [
        {**row, "adjustment": claim.luck.label, **_as_unadjusted(before)}
        for claim, row, before in zip(claims, rows, plain, strict=True)
    ]


def _as_unadjusted(row: dict[str, object]) -> dict[str, object]:
    return {f"unadjusted_{name}": row[name] for name in ("estimate", "ci_low", "ci_high", "p")}


def _sides(weights: Mapping[str, float]) -> tuple[str, str | None]:
    def side(sign: int) -> str:
        terms = {cell: weight * sign for cell, weight in weights.items() if weight * sign > 0}
        return " + ".join(cell if weight == 1 else f"{weight:g} {cell}" for cell, weight in terms.items())

    return side(1), side(-1) or None


def _exploratory(table: SeedTable, config: StudyConfig) -> Iterator[_Claim]:
    """The comparisons that the kind of experiment asks for, and then the main effects of a factorial."""
    kind = kind_of(config.run)
    outcomes = [name for name in study_outcome_names(config) if name not in BOOKKEEPING_OUTCOMES]

    def compared(
        cell: str, versus: str, weights: dict[str, float], shows: str | None, chosen: list[str]
    ) -> Iterator[_Claim]:
        for outcome in chosen if all(map(table.has_runs, weights)) else ():
            # A paired outcome is already that of a cell less its control.
            terms = {cell: 1.0} if outcome in kind.paired_outcomes and cell in weights else weights
            if all(table.has(name, outcome) for name in terms):
                yield _Claim(None, "exploratory", shows, cell, versus, outcome, table.contrast(outcome, terms))

    for cell, versus, left_out in kind.comparisons(config.cells):
        weights, chosen = {cell: 1.0, versus: -1.0}, [outcome for outcome in outcomes if outcome not in left_out]
        yield from compared(cell, versus, weights, kind.contrast_kind(weights, config.cells), chosen)
    for level, first, weights in main_effects(config.cells):
        yield from compared(level, first, weights, "main effect", outcomes)


def _tested(claims: list[_Claim], alpha: float, method: str) -> list[dict[str, object]]:
    found = np.full((len(claims), 3), np.nan)  # p, and the ends of the interval.
    by_pairs = defaultdict(list)
    for index, claim in enumerate(claims):
        if claim.margin:
            found[index] = statistics.equivalence_test(claim.contrast.differences, claim.margin, alpha)
        elif pairs := len(claim.contrast.differences):
            by_pairs[pairs].append(index)
    for indices in by_pairs.values():
        differences = np.column_stack([claims[index].contrast.differences for index in indices])
        bounds = statistics.sign_flip_bounds(differences, alpha)
        found[indices] = np.column_stack([statistics.sign_flip_p(differences), *bounds])
    adjusted = statistics.adjusted(np.where([claim.edited for claim in claims], np.nan, found[:, 0]), method)
    return [
        {**_row(claim, alpha), "p": p, "ci_low": low, "ci_high": high, "p_adjusted": p_adjusted}
        | {"rejected": claim.status == "confirmatory" and bool(p_adjusted <= alpha)}
        for claim, (p, low, high), p_adjusted in zip(claims, found, adjusted, strict=True)
    ]


def _row(claim: _Claim, alpha: float) -> dict[str, object]:
    contrast, pairs = claim.contrast, len(claim.contrast.differences)
    return {
        **vars(claim),
        "pairs": pairs,
        "estimate": contrast.differences.mean() if pairs else math.nan,
        "confidence": 1 - (2 * alpha if claim.margin else alpha),
        "p_smallest": math.nan if claim.margin or not pairs else statistics.smallest_p(pairs),
        "test": "equivalence" if claim.margin else "sign-flip",
        "missing_seeds": " ".join(map(str, sorted(contrast.missing_seeds + contrast.null_seeds))) or None,
        "flags": "; ".join([*contrast.flags, *_scarcity(claim, alpha)]) or None,
    }


def _exact_row(claim: _Claim) -> dict[str, object]:
    """A difference without chance in it has no test and no interval."""
    (difference,) = claim.contrast.differences
    return {**vars(claim), "status": EXACT, "pairs": 1, "estimate": difference, "rejected": False}


def _scarcity(claim: _Claim, alpha: float) -> list[str]:
    """Why the row has no interval, or one that must not be read as showing that there is no effect."""
    pairs, differing = len(claim.contrast.differences), np.count_nonzero(claim.contrast.differences)
    needed = statistics.MIN_PAIRS if claim.margin else statistics.pairs_for_interval(alpha)
    if pairs < needed:
        return [f"no interval, since that needs at least {needed} pairs"]
    if differing < statistics.MIN_PAIRS:
        return [f"the cells differ in {differing} of {pairs} pairs, too few to show an effect or its absence"]
    return []


def _frame(rows: list[dict[str, object]], further: tuple[str, ...] = ()) -> pd.DataFrame:
    types = {name: "str" if name in _TEXT else "float64" for name in (*COLUMNS, *further)}
    return pd.DataFrame(rows, columns=list(types)).astype(types | {"pairs": "int64", "rejected": "bool"})
