"""Fits a plan's adjustment. It uses free runs on seeds of its own, and reads nothing that a model has answered."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from marketsim.analysis.inference.control_variates import FittingRuns, NotAdjustableError, fitted_coefficients
from marketsim.analysis.inference.statistics import Floats
from marketsim.config.study import Hypothesis, StudyConfig
from marketsim.experiments.planning.twin_runs import Mapper, TwinRuns, Variant, free_seeds, stands
from marketsim.kind import kind_of
from marketsim.store import FrozenPlan
from marketsim.store.adjustment import Adjustment, Term

STAND_IN_REDRAW = 10**6  # A stand-in must share its draws with no twin and no control, as a model does not.

Weighted = dict[Variant, float]


class Fitting:
    """A hypothesis has one control variate for each twin policy, and one for its cells without a model.

    Each is a sum over cells with the hypothesis's own weights.
    """

    def __init__(self, config: StudyConfig, plan: FrozenPlan) -> None:
        assert plan.twins is not None
        self._config, self._plan, self._sizes = config, plan, plan.twins
        self._kind, self._twin_runs = kind_of(config.run), TwinRuns(config)
        self._seeds = free_seeds("fitting", self._sizes.fitting_seeds)
        self.hypotheses: dict[str, Hypothesis] = {}  # Those that it will try to adjust.
        self.reasons: dict[str, str] = {}  # Why it will not try the others that are about a model.
        for name, one in plan.hypotheses.items():
            if not stands(name, config, plan):
                self.reasons[name] = "it was edited before its coefficients were fitted"
            elif not any(config.cells[cell].config.calls_model for cell in one.weights):
                continue
            elif one.outcome in self._kind.paired_outcomes:
                self.reasons[name] = "its outcome needs two runs"
            elif not self._summed(one, self._kind.twin_policies[0]):
                self.reasons[name] = "its cells have the same twins"
            else:
                self.hypotheses[name] = one

    @property
    def run_count(self) -> int:
        return self._twin_runs.count((variant, 0) for variant in self._variants()) * len(self._seeds)

    def most_terms(self) -> dict[str, list[Term]]:
        """The twins that it may choose, without their coefficients."""
        return {
            name: [
                Term(cell=twin.cell, policy=twin.policy, coefficient=0, typical=0)
                for variate in self._variates(one)
                for twin in variate
            ]
            for name, one in self.hypotheses.items()
        }

    def fit(self, mapper: Mapper) -> Adjustment:
        variants = self._variants()
        measured = self._twin_runs.measure([(one, seed) for seed in self._seeds for one in variants], mapper)
        values = {one: np.array([measured[one, seed] for seed in self._seeds], np.float64) for one in variants}
        terms, reasons = {}, dict(self.reasons)
        for name, hypothesis in self.hypotheses.items():
            try:
                terms[name] = self._terms(hypothesis, values)
            except NotAdjustableError as error:
                reasons[name] = str(error)
        return Adjustment.of(terms, reasons)

    def _terms(self, hypothesis: Hypothesis, values: Mapping[Variant, Floats]) -> list[Term]:
        def total(weighted: Weighted, redraws: int | None = None) -> Floats:
            found = np.zeros(len(self._seeds))
            for variant, weight in weighted.items():
                draws = self._twin_runs.redraws(variant, redraws) if redraws else [variant]
                found += weight * np.mean([values[one] for one in draws], axis=0)
            return found

        redraws = self._sizes.redraws
        variates = [one for one in self._variates(hypothesis) if np.ptp(total(one, redraws)) > 0]  # None has a null.
        if not variates:
            raise NotAdjustableError("its outcome is null, or always the same, in free runs")
        runs = FittingRuns(
            np.column_stack([total(one, redraws) for one in variates]),
            np.column_stack([total(one) for one in variates]),
            [total(one) for one in self._stand_ins(hypothesis)],
        )
        coefficients = fitted_coefficients(runs, self._sizes.free_seeds, len(self._plan.seeds), self._plan.alpha)
        return [
            Term(cell=twin.cell, policy=twin.policy, coefficient=found * weight, typical=values[twin].mean())
            for variate, found in zip(variates, coefficients, strict=True)
            for twin, weight in variate.items()
            if found
        ]

    def _variants(self) -> list[Variant]:
        def needed(hypothesis: Hypothesis) -> Iterable[Variant]:
            for twin in (twin for variate in self._variates(hypothesis) for twin in variate):
                yield from self._twin_runs.redraws(twin, self._sizes.redraws)
            yield from (variant for contrast in self._stand_ins(hypothesis) for variant in contrast)

        return list(dict.fromkeys(variant for one in self.hypotheses.values() for variant in needed(one)))

    def _variates(self, hypothesis: Hypothesis) -> list[Weighted]:
        return [found for policy in (*self._kind.twin_policies, None) if (found := self._summed(hypothesis, policy))]

    def _stand_ins(self, hypothesis: Hypothesis) -> list[Weighted]:
        """The whole contrast, with each stand-in in place of every model."""
        free = self._summed(hypothesis, None)
        return [self._summed(hypothesis, policy, STAND_IN_REDRAW) | free for policy in self._kind.stand_in_policies]

    def _summed(self, hypothesis: Hypothesis, policy: str | None, redraw: int = 0) -> Weighted:
        """The cells with a model under that policy, or for None the other cells. Equal variants are added up."""
        firsts: dict[str, Variant] = {}
        weights: Weighted = defaultdict(float)
        for cell, weight in hypothesis.weights.items():
            if self._config.cells[cell].config.calls_model == (policy is not None):
                variant = Variant(cell, policy, hypothesis.outcome, redraw)
                weights[firsts.setdefault(self._twin_runs.name(variant), variant)] += weight
        least = 1e-9 * max(map(abs, hypothesis.weights.values()))
        return {variant: weight for variant, weight in weights.items() if abs(weight) > least}
