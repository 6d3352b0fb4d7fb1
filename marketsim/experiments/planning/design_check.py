"""What a design could detect, worked out before any money is spent."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from marketsim.analysis.inference import power
from marketsim.analysis.inference.contrasts import SeedTable
from marketsim.analysis.inference.statistics import MIN_PAIRS, smallest_p
from marketsim.config.providers import provider_names
from marketsim.config.study import Hypothesis, StudyConfig
from marketsim.config.trees import differences
from marketsim.errors import InputError, nearest
from marketsim.experiments.planning.cost import estimate
from marketsim.experiments.planning.pilot_twins import spreads_with_twins
from marketsim.experiments.planning.replay import replay
from marketsim.experiments.planning.workload import plan_work
from marketsim.kind import FrameReader, kind_of
from marketsim.kind.outcomes import outcomes_of
from marketsim.store import FrozenPlan, Study, StudyFolder, Workspace
from marketsim.user_folders import use_folders

MIN_PILOT_SEEDS = 6
STAND_IN_SEEDS = range(900_001, 900_011)


@dataclass(frozen=True)
class Sensitivity:
    hypothesis: str
    outcome: str
    equivalence: bool
    sd: float | None  # This is the spread of one seed's contrast, or None if the basis cannot tell.
    detectable: float | None  # In an equivalence test, this is the margin that could be shown.
    effect: float | None  # This is the stated effect, or else an equivalence test's margin.
    seeds_needed: int | None = None
    usd_needed: float | None = None
    unadjusted_sd: float | None = None  # It is given if `sd` is that of a pilot with free twins.


@dataclass(frozen=True)
class DesignCheck:
    study: str
    seeds: int
    hypotheses: int
    alpha: float
    smallest_adjusted_p: float
    can_reject: bool
    fewest_seeds: int | None
    basis: str | None = None  # The pilot's name, or "optimistic".
    stand_in: str | None = None  # Without a pilot, this is what took the place of the models.
    pilot_differs_in: tuple[str, ...] = ()
    sensitivities: tuple[Sensitivity, ...] = ()
    adjust: bool = False  # Whether the study's plan is adjusted.


def arithmetic_check(config: StudyConfig, seeds: int) -> DesignCheck | None:
    """Whether any p could pass Holm's first step. None for a design without hypotheses."""
    if not (family := len(config.hypotheses)):
        return None
    smallest = min(family * smallest_p(seeds), 1.0)
    by_t = seeds >= MIN_PAIRS and all(one.margin for one in config.hypotheses.values())
    fewest = power.fewest_pairs(config.alpha / family)
    return DesignCheck(config.study, seeds, family, config.alpha, smallest, by_t or smallest <= config.alpha, fewest)


def design_check(
    config: StudyConfig,
    workspace: Workspace,
    pilot: str | None,
    effects: list[str],
    say: Callable[[str], None] = lambda _: None,
) -> DesignCheck | None:
    """`say` is told before free runs that may take minutes."""
    stated = _stated_effects(config, effects)
    if (check := arithmetic_check(config, len(config.seed_list))) is None:
        if pilot:
            raise InputError("--pilot informs the check of a design's hypotheses, and this design has none")
        return None
    outcomes = _pilot_outcomes(config, Study(workspace, pilot)) if pilot else _stand_in_outcomes(config, workspace)
    table, level = (
        SeedTable(outcomes, sorted(set(outcomes["seed"])), kind_of(config.run)),
        config.alpha / check.hypotheses,
    )
    sensitivities, usd_per_seed = [], None
    spreads = {name: _spread(table, name, one, pilot) for name, one in config.hypotheses.items()}
    plan = _plan_in_force(config, workspace)
    with_twins = spreads_with_twins(config, plan, Study(workspace, pilot), table, say) if pilot and plan.adjust else {}
    for name, hypothesis in config.hypotheses.items():
        sd, equivalence = with_twins.get(name, spreads[name]), hypothesis.margin is not None
        effect, units = (
            stated.get(name) or hypothesis.effect or hypothesis.margin,
            power.detectable(check.seeds, level, equivalence),
        )
        found = Sensitivity(name, hypothesis.outcome, equivalence, sd, sd * units if sd and units else None, effect)
        found = replace(found, unadjusted_sd=spreads[name] if name in with_twins else None)
        if sd and effect and (seeds := power.pairs_needed(effect / sd, level, equivalence)):
            usd_per_seed = _usd_per_seed(config, workspace) if usd_per_seed is None else usd_per_seed
            found = replace(found, seeds_needed=seeds, usd_needed=round(seeds * usd_per_seed, 2))
        sensitivities.append(found)
    check = replace(check, sensitivities=tuple(sensitivities), adjust=bool(plan.adjust))
    if not pilot:
        return replace(check, basis="optimistic", stand_in=kind_of(config.run).stand_in)
    return replace(check, basis=pilot, pilot_differs_in=_differing_keys(config, Study(workspace, pilot).config))


def _plan_in_force(config: StudyConfig, workspace: Workspace) -> FrozenPlan:
    """A study that was frozen without `adjust` stays so, and must not be promised a saving."""
    frozen = StudyFolder(workspace, config.study).plan()
    return frozen if frozen and not frozen.was_a_rehearsal_for(config) else FrozenPlan.of(config)


def _stated_effects(config: StudyConfig, effects: list[str]) -> dict[str, float]:
    stated: dict[str, float] = {}
    for text in effects:
        name, _, size = text.rpartition("=")
        if name and name not in config.hypotheses:
            raise InputError(f"--effect names {name}, which is not a hypothesis; {nearest(name, config.hypotheses)}")
        try:
            number = abs(float(size))
        except ValueError:
            number = 0
        if not (0 < number < math.inf and config.hypotheses):
            raise InputError(f"--effect is {text!r}; write HYPOTHESIS=SIZE, in the units of the hypothesis's outcome")
        stated |= dict.fromkeys([name] if name else config.hypotheses, number)
    return stated


def _spread(table: SeedTable, name: str, hypothesis: Hypothesis, pilot: str | None) -> float | None:
    by_seed = table.contrast(hypothesis.outcome, hypothesis.weights).differences
    if len(by_seed) >= MIN_PILOT_SEEDS:
        sd = float(by_seed.std(ddof=1))
        return (power.upper_sd(sd, len(by_seed)) if pilot else sd) or None
    if pilot:
        raise InputError(
            f"the pilot {pilot} has {len(by_seed)} seeds with {hypothesis.outcome} in all of "
            f"{', '.join(hypothesis.weights)}, and the hypothesis {name} needs {MIN_PILOT_SEEDS} or more"
        )
    return None


def _pilot_outcomes(config: StudyConfig, pilot: Study) -> pd.DataFrame:
    """A mock pilot's spread says nothing about a model's."""
    for name in _tested_cells(config) & pilot.config.cells.keys():
        tried, planned = (
            set(provider_names(run.cells[name].config.providers.values())) for run in (pilot.config, config)
        )
        if "mock" in tried - planned:
            raise InputError(f"the pilot {pilot.name} ran with the mock provider, which is no evidence about a model")
    return pilot.outcomes


def _differing_keys(config: StudyConfig, pilot: StudyConfig) -> tuple[str, ...]:
    pairs = (
        [study.cells[name].config.result_settings() for study in (config, pilot)] for name in _tested_cells(config)
    )
    return tuple(sorted({key for planned, tried in pairs for key in differences(planned, tried)}))


def _tested_cells(config: StudyConfig) -> set[str]:
    return {cell for one in config.hypotheses.values() for cell in one.weights}


def _stand_in_outcomes(config: StudyConfig, workspace: Workspace) -> pd.DataFrame:
    use_folders(config.search_path)
    kind, cells = kind_of(config.run), _tested_cells(config)
    if any(one.outcome in kind.paired_outcomes for one in config.hypotheses.values()):
        cells |= {versus for name in cells if (versus := config.cells[name].versus)}
    stand_ins, rows = kind.stand_ins(config, sorted(cells), len(STAND_IN_SEEDS)), []
    for seed in STAND_IN_SEEDS:
        frames = {name: replay(run, seed, workspace).run.finished.frames for name, run in stand_ins.items()}
        for name, run in stand_ins.items():
            control = frames.get(config.cells[name].versus or "")
            paired = kind.measure_pair(run, _reader(frames[name]), _reader(control)) if control else {}
            rows.append({"cell": name, "seed": seed, **outcomes_of(frames[name], run), **paired})
    return pd.DataFrame(rows, columns=None if rows else ["cell", "seed"])


def _reader(frames: Mapping[str, pd.DataFrame]) -> FrameReader:
    return lambda name, columns: frames[name][columns]


def _usd_per_seed(config: StudyConfig, workspace: Workspace) -> float:
    """The cost of a seed for which nothing has been bought."""
    fresh = config.model_copy(update={"seeds": (2**63 - 1,), "only": None})
    return estimate(plan_work([fresh], workspace)).usd_expected
