"""What a design could detect, worked out before any money is spent."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from marketsim.analysis.inference import power
from marketsim.analysis.inference.contrasts import SeedTable
from marketsim.analysis.inference.statistics import MIN_PAIRS, smallest_p
from marketsim.config.providers import MockProvider, provider_names
from marketsim.config.run import RunConfig
from marketsim.config.study import Config, Hypothesis
from marketsim.config.trees import leaves
from marketsim.errors import InputError, nearest
from marketsim.experiments.launch.in_process import run_here
from marketsim.experiments.planning.cost import estimate
from marketsim.experiments.planning.workload import make_plan
from marketsim.outcomes import run_outcomes
from marketsim.outcomes.wealth import TWIN, twin_excess_return
from marketsim.simulation.frames import frames_of
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace

MIN_PILOT_SEEDS = 6
STAND_IN_SEEDS = range(900_001, 900_011)
_MAX_STAND_IN_WORK = 5 * 10**7  # Traders times ticks, over all runs: about a minute.


@dataclass(frozen=True)
class Sensitivity:
    hypothesis: str
    outcome: str
    equivalence: bool
    sd: float | None  # Of one seed's contrast; None if the basis cannot tell.
    detectable: float | None  # For an equivalence test, the margin that could be shown.
    effect: float | None  # As stated; for an equivalence test, its margin.
    seeds_needed: int | None = None
    usd_needed: float | None = None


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
    pilot_differs_in: tuple[str, ...] = ()
    sensitivities: tuple[Sensitivity, ...] = ()


def arithmetic_check(config: Config, seeds: int) -> DesignCheck | None:
    """Whether any p could pass Holm's first step. None for a design without hypotheses."""
    if not (family := len(config.hypotheses)):
        return None
    smallest = min(family * smallest_p(seeds), 1.0)
    by_t = seeds >= MIN_PAIRS and all(one.margin for one in config.hypotheses.values())
    fewest = power.fewest_pairs(config.alpha / family)
    return DesignCheck(config.study, seeds, family, config.alpha, smallest, by_t or smallest <= config.alpha, fewest)


def design_check(config: Config, workspace: Workspace, pilot: str | None, effects: list[str]) -> DesignCheck | None:
    stated = _stated_effects(config, effects)
    if (check := arithmetic_check(config, len(config.seed_list))) is None:
        if pilot:
            raise InputError("--pilot informs the check of a design's hypotheses, and this design has none")
        return None
    outcomes = _pilot_outcomes(config, Study(workspace, pilot)) if pilot else _stand_in_outcomes(config, workspace)
    table, level = SeedTable(outcomes, sorted(set(outcomes["seed"]))), config.alpha / check.hypotheses
    sensitivities, usd_per_seed = [], None
    for name, hypothesis in config.hypotheses.items():
        sd, equivalence = _spread(table, name, hypothesis, pilot), hypothesis.margin is not None
        effect, units = (
            stated.get(name) or hypothesis.effect or hypothesis.margin,
            power.detectable(check.seeds, level, equivalence),
        )
        found = Sensitivity(name, hypothesis.outcome, equivalence, sd, sd * units if sd and units else None, effect)
        if sd and effect and (seeds := power.pairs_needed(effect / sd, level, equivalence)):
            usd_per_seed = _usd_per_seed(config, workspace) if usd_per_seed is None else usd_per_seed
            found = replace(found, seeds_needed=seeds, usd_needed=round(seeds * usd_per_seed, 2))
        sensitivities.append(found)
    differences = _differences(config, Study(workspace, pilot).config) if pilot else ()
    return replace(check, basis=pilot or "optimistic", pilot_differs_in=differences, sensitivities=tuple(sensitivities))


def _stated_effects(config: Config, effects: list[str]) -> dict[str, float]:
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
    differences = table.contrast(hypothesis.outcome, hypothesis.weights).differences
    if len(differences) >= MIN_PILOT_SEEDS:
        sd = float(differences.std(ddof=1))
        return (power.upper_sd(sd, len(differences)) if pilot else sd) or None
    if pilot:
        raise InputError(
            f"the pilot {pilot} has {len(differences)} seeds with {hypothesis.outcome} in all of "
            f"{', '.join(hypothesis.weights)}, and the hypothesis {name} needs {MIN_PILOT_SEEDS} or more"
        )
    return None


def _pilot_outcomes(config: Config, pilot: Study) -> pd.DataFrame:
    """A mock pilot's spread says nothing about a model's."""
    for name in {cell for one in config.hypotheses.values() for cell in one.weights} & pilot.config.cells.keys():
        tried, planned = (
            set(provider_names(run.cells[name].config.providers.values())) for run in (pilot.config, config)
        )
        if "mock" in tried - planned:
            raise InputError(f"the pilot {pilot.name} ran with the mock provider, which is no evidence about a model")
    return pilot.outcomes


def _differences(config: Config, pilot: Config) -> tuple[str, ...]:
    keys: set[str] = set()
    for name in {cell for one in config.hypotheses.values() for cell in one.weights}:
        planned, tried = (dict(leaves(run.cells[name].config.result_settings())) for run in (config, pilot))
        keys |= {key for key in planned.keys() | tried.keys() if planned.get(key) != tried.get(key)}
    return tuple(sorted(key.replace("providers..", "provider.") for key in keys))


def _stand_in_outcomes(config: Config, workspace: Workspace) -> pd.DataFrame:
    """The value rule takes the models' place. It is steadier than a model, so its spread is a best case."""
    names = {cell for one in config.hypotheses.values() for cell in one.weights}
    names |= {versus for name in names if (versus := config.cells[name].versus) and _needs_twins(config)}
    cells = {name: config.cells[name].config for name in sorted(names)}
    work = sum(run.population.size * run.market.ticks * run.market.assets for run in cells.values())
    against_rule = {
        name
        for one in config.hypotheses.values()
        if any(cells[name].llm.policy == "value_rule" for name in one.weights)
        for name in one.weights
    }
    stand_ins = {name: _stand_in(run, as_mock=name in against_rule) for name, run in cells.items()}
    rows = []
    for seed in STAND_IN_SEEDS if work * len(STAND_IN_SEEDS) <= _MAX_STAND_IN_WORK else ():
        agents, outcomes = {}, {}
        for name, stand_in in stand_ins.items():
            frames = frames_of(run_here(stand_in, seed, config.gateway, workspace))
            agents[name], outcomes[name] = frames.agents, run_outcomes(frames, stand_in)
        for name in cells:
            control = agents.get(config.cells[name].versus or "")
            twin = None if control is None else twin_excess_return(agents[name], control)
            rows.append({"cell": name, "seed": seed, **outcomes[name], TWIN: twin})
    return pd.DataFrame(rows, columns=None if rows else ["cell", "seed"])


def _stand_in(run: RunConfig, *, as_mock: bool) -> RunConfig:
    """Set against itself, the value rule has no spread. The mock follows it with draws of its own."""
    if not run.calls_model:
        return run
    if not as_mock:
        return run.model_copy(update={"llm": run.llm.model_copy(update={"policy": "value_rule"})})
    mock = MockProvider(name="mock", malformed_share=0, herd_bias=0)
    return run.model_copy(update={"provider": mock, "llm": run.llm.model_copy(update={"cohorts": {}, "hide": ()})})


def _needs_twins(config: Config) -> bool:
    return any(one.outcome == TWIN for one in config.hypotheses.values())


def _usd_per_seed(config: Config, workspace: Workspace) -> float:
    """Of a seed for which nothing has been bought."""
    fresh = config.model_copy(update={"seeds": (2**63 - 1,), "only": None})
    return estimate(make_plan([fresh], workspace)).usd_expected
