"""What a launch still has to do for a study whose plan is adjusted."""

from collections.abc import Collection, Mapping, Sequence

from marketsim.analysis.inference.statistics import MIN_PAIRS
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.jobs import TwinWork
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_runs import TwinRuns, needed_twins, standing_terms
from marketsim.store import FrozenPlan
from marketsim.store.adjustment import Term
from marketsim.store.twins import TwinKey, Twins


def twin_work(config: StudyConfig, plan: FrozenPlan, saved: Twins, runs: Collection[tuple[str, int]]) -> TwinWork:
    """`runs` has the cell and the seed of each run that the study has, or will have after this launch."""
    if not plan.twins:
        return TwinWork()
    terms, fitting_runs = standing_terms(config, plan), 0
    if not plan.adjustment:
        if _is_dry_run(config, plan, runs):
            return TwinWork(is_put_off=True)
        fitting = Fitting(config, plan)
        terms, fitting_runs = fitting.most_terms(), fitting.run_count
    missing = missing_twins(plan, terms, saved, runs)
    count = TwinRuns(config).count_for(missing, plan.twins)
    return TwinWork(bool(missing) or not plan.adjustment, count + fitting_runs)


def _is_dry_run(config: StudyConfig, plan: FrozenPlan, runs: Collection[tuple[str, int]]) -> bool:
    """It has too few seeds for an interval, and a real provider would get a new plan."""
    providers = {one.name for cell in config.cells.values() for one in cell.config.providers.values()}
    return providers == {"mock"} and len({seed for _, seed in runs}) < min(len(plan.seeds), MIN_PAIRS)


def missing_twins(
    plan: FrozenPlan, terms: Mapping[str, Sequence[Term]], saved: Twins, runs: Collection[tuple[str, int]]
) -> list[TwinKey]:
    return [key for key in needed_twins(plan, terms, runs) if key not in saved]
