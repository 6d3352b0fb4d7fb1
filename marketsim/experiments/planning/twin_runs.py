"""The free runs behind `adjust`: which they are, and how their outcomes are obtained."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from marketsim.config.run_settings import RunSettings
from marketsim.config.study import StudyConfig, TwinSettings
from marketsim.errors import InputError, UnfinishedError, described
from marketsim.experiments.planning.processes import mapped
from marketsim.hashing import digest
from marketsim.kind import Outcomes, kind_of
from marketsim.kind.outcomes import built_in_outcomes, outcomes_of
from marketsim.release import release_digest
from marketsim.store import FrozenPlan, Workspace
from marketsim.store.adjustment import Term
from marketsim.store.free_runs import finish_free_run
from marketsim.store.twins import TwinKey, TwinOutcomes

Measuring = Callable[[RunSettings, int], Outcomes]
Mapper = Callable[[Measuring, Sequence[tuple[RunSettings, int]]], Iterator[Outcomes]]
"""Gives a function each pair of settings and seed, and yields its results in order."""

_FIRST_FREE_SEED = 2**52  # Far from a user's seeds, and still exact in a spreadsheet's or Stata's numbers.


class Variant(NamedTuple):
    """A cell with a free policy in place of its models, or with the policy None a cell that has no model."""

    cell: str
    policy: str | None
    outcome: str
    redraw: int = 0


class TwinRuns:
    """Variants with the same settings share their runs."""

    def __init__(self, config: StudyConfig) -> None:
        self._config = config
        self._names: dict[Variant, str] = {}
        self._settings: dict[str, RunSettings] = {}

    def name(self, variant: Variant) -> str:
        """It is the same for variants that give the same runs."""
        if variant not in self._names:
            settings = self._config.cells[variant.cell].config
            if variant.policy:
                settings = kind_of(settings).twin(settings, variant.policy, variant.redraw)
            own = {name: one for name, one in settings.outcomes.items() if name == variant.outcome}
            self._names[variant] = digest([settings.hash, {name: one.model_dump() for name, one in own.items()}])
            self._settings[self._names[variant]] = settings.model_copy(update={"outcomes": own})
        return self._names[variant]

    def redraws(self, first: Variant, count: int) -> list[Variant]:
        """Those that differ: a policy without chance has only one."""
        variants = (first._replace(redraw=number) for number in reversed(range(count)))
        return sorted({self.name(one): one for one in variants}.values(), key=lambda one: one.redraw)

    def count(self, runs: Iterable[tuple[Variant, int]]) -> int:
        return len({(self.name(variant), seed) for variant, seed in runs})

    def count_for(self, keys: Collection[TwinKey], sizes: TwinSettings) -> int:
        """The runs of these twins. It lists no free seed, since a large study has millions."""
        firsts = {Variant(key.cell, key.policy, key.outcome) for key in keys}
        redraws = {first[:3]: self.redraws(first, sizes.redraws) for first in firsts}
        on_seed = self.count((variant, key.seed) for key in keys for variant in redraws[key[:3]])
        return on_seed + sizes.free_seeds * self.count((Variant(*key[:3]), key.seed) for key in keys)

    def measure(self, runs: Sequence[tuple[Variant, int]], mapper: Mapper) -> dict[tuple[Variant, int], float | None]:
        """Each variant's outcome on the seed that is paired with it."""
        distinct = list(dict.fromkeys((self.name(variant), seed) for variant, seed in runs))
        function = functools.partial(_outcomes, frozenset(variant.outcome for variant, _ in runs))
        results = mapper(function, [(self._settings[name], seed) for name, seed in distinct])
        found = dict(zip(distinct, results, strict=True))
        return {(variant, seed): found[self.name(variant), seed].get(variant.outcome) for variant, seed in runs}

    def runs_of(self, key: TwinKey, sizes: TwinSettings) -> tuple[list[tuple[Variant, int]], list[tuple[Variant, int]]]:
        """Its runs on the study's seed, and those on that seed's free seeds."""
        first = Variant(key.cell, key.policy, key.outcome)
        on_seed = [(variant, key.seed) for variant in self.redraws(first, sizes.redraws)]
        return on_seed, [(first, seed) for seed in free_seeds(key.seed, sizes.free_seeds)]

    def twins(self, keys: Sequence[TwinKey], sizes: TwinSettings, mapper: Mapper) -> dict[TwinKey, TwinOutcomes]:
        values = self.measure([run for key in keys for runs in self.runs_of(key, sizes) for run in runs], mapper)
        twins = {}
        for key in keys:
            on_seed, elsewhere = ([values[run] for run in runs] for runs in self.runs_of(key, sizes))
            twins[key] = TwinOutcomes(on_seed=on_seed, on_free_seeds=elsewhere, release=release_digest())
        return twins


@functools.lru_cache(64)
def free_seeds(owner: int | str, count: int) -> tuple[int, ...]:
    """Those of one of a study's seeds, or of a named purpose."""
    return tuple(_FIRST_FREE_SEED + int(digest(["twins", owner, number])[:13], 16) for number in range(count))


def standing_terms(config: StudyConfig, plan: FrozenPlan) -> dict[str, list[Term]]:
    """Those of the adjusted hypotheses that still rest on what was planned."""
    terms = plan.adjustment.terms if plan.adjustment else {}
    return {name: own for name, own in terms.items() if stands(name, config, plan)}


def stands(hypothesis: str, config: StudyConfig, plan: FrozenPlan) -> bool:
    return plan.hypotheses[hypothesis].weights.keys() <= config.cells.keys() and not plan.departures(hypothesis, config)


def needed_twins(
    plan: FrozenPlan, terms: Mapping[str, Sequence[Term]], runs: Iterable[tuple[str, int]]
) -> list[TwinKey]:
    """In the order of the seeds. A hypothesis needs them on each seed on which all of its cells are among `runs`."""
    seeds: dict[str, set[int]] = {cell: set() for name in terms for cell in plan.hypotheses[name].weights}
    for cell, seed in runs:
        if cell in seeds:
            seeds[cell].add(seed)
    keys = (
        TwinKey(term.cell, term.policy, plan.hypotheses[name].outcome, seed)
        for name, own in terms.items()
        for seed in set.intersection(*(seeds[cell] for cell in plan.hypotheses[name].weights))
        for term in own
    )
    return sorted(dict.fromkeys(keys), key=lambda key: key.seed)


def on_this_machine(function: Measuring, runs: Sequence[tuple[RunSettings, int]]) -> Iterator[Outcomes]:
    """A `Mapper` for the commands that start no Ray."""
    return mapped(functools.partial(_called, function), runs)


def _called(function: Measuring, run: tuple[RunSettings, int]) -> Outcomes:
    return function(*run)


def _outcomes(names: frozenset[str], settings: RunSettings, seed: int) -> Outcomes:
    try:
        frames = finish_free_run(settings, seed, Workspace.find()).frames
    except Exception as error:
        raise UnfinishedError(
            f"a free twin failed on the seed {seed} with {described(error)}; twins run before any model is asked, so "
            "remove the cause, or launch a study that has no results yet with adjust=false"
        ) from error
    try:
        outcomes = outcomes_of(frames, settings)
    except (InputError, OSError, MemoryError):
        raise
    except Exception:  # An outcome of the user's own may read what only a model writes. It is then null in a twin.
        outcomes = built_in_outcomes(frames, settings)
    return {name: value for name, value in outcomes.items() if name in names}
