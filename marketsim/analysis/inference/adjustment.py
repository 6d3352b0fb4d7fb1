"""Takes each seed's luck, as its free twins measure it, out of a planned contrast.

A twin's luck is its mean on the seed less its mean on free seeds that belong to that seed alone. Its expectation is 0,
and the seeds stay independent, so the usual tests apply and their intervals include the error of the twins' means.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from marketsim.analysis.inference.contrasts import Contrast
from marketsim.analysis.inference.statistics import MIN_PAIRS, Floats
from marketsim.store.adjustment import Term
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.twins import TwinKey, Twins

UNADJUSTED = ("unadjusted_estimate", "unadjusted_ci_low", "unadjusted_ci_high")
BY_TWINS = "twins"
WITHOUT_TWINS = "none: its twins have not all been made"
LOST_PAIRS = "none: it has lost pairs to null outcomes"
SELDOM_DIFFERENT = "none: its cells differ in too few pairs"


class Luck(NamedTuple):
    by_seed: Floats | None = None  # What is taken from each of a contrast's differences, if it is adjusted.
    label: str | None = None  # For the column `adjustment` of the effects.

    def taken_from(self, contrast: Contrast) -> Contrast:
        return contrast if self.by_seed is None else replace(contrast, differences=contrast.differences - self.by_seed)


def luck_of(hypothesis: str, contrast: Contrast, plan: FrozenPlan, twins: Twins) -> Luck:
    """For a hypothesis of the plan that still rests on what was planned."""
    if not plan.adjust:
        return Luck()
    if not plan.adjustment:
        return Luck(None, WITHOUT_TWINS)
    if not (terms := plan.adjustment.terms.get(hypothesis)):
        reason = plan.adjustment.reasons.get(hypothesis)
        return Luck(None, reason and f"none: {reason}")
    if contrast.null_seeds:  # On the seeds that are left, the twins' luck need not average to 0.
        return Luck(None, LOST_PAIRS)
    if not contrast.seeds:
        return Luck()
    if np.count_nonzero(contrast.differences) < min(len(contrast.seeds), MIN_PAIRS):  # Only the luck would be tested.
        return Luck(None, SELDOM_DIFFERENT)
    try:
        return Luck(seed_luck(terms, plan.hypotheses[hypothesis].outcome, contrast.seeds, twins), BY_TWINS)
    except KeyError:
        return Luck(None, WITHOUT_TWINS)


def is_adjusted(row: Any) -> bool:
    """Of a row of a study's effects, as a mapping."""
    return bool(row.get("adjustment") == BY_TWINS)


def adjustment_note(row: Any) -> str | None:
    """What a reader of that row should know, if its plan is adjusted and it is about a model."""
    if is_adjusted(row):
        return "adjusted by free twins"
    label = row.get("adjustment")
    return f"not adjusted by twins, since {label.removeprefix('none: ')}" if isinstance(label, str) else None


def seed_luck(terms: Sequence[Term], outcome: str, seeds: Iterable[int], twins: Twins) -> Floats:
    def of_twin(term: Term, seed: int) -> float:
        found = twins[TwinKey(term.cell, term.policy, outcome, seed)]
        here, elsewhere = (
            fmean([term.typical if value is None else value for value in values])
            for values in (found.on_seed, found.on_free_seeds)
        )
        return here - elsewhere

    return np.array([sum(term.coefficient * of_twin(term, seed) for term in terms) for seed in seeds], np.float64)
