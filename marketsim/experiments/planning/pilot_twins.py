"""What a design's free twins would save, judged on a pilot's own runs."""

from collections.abc import Callable

from marketsim.analysis.inference import power
from marketsim.analysis.inference.adjustment import luck_of
from marketsim.analysis.inference.contrasts import SeedTable
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_progress import TwinProgress
from marketsim.experiments.planning.twin_runs import TwinRuns, on_this_machine, standing_terms
from marketsim.experiments.planning.twin_work import missing_twins, twin_work
from marketsim.release import release_digest
from marketsim.store import FrozenPlan, Study
from marketsim.store.frozen_plan import same_test
from marketsim.store.twins import TwinKey, TwinOutcomes, readable_twins
from marketsim.user_folders import use_folders


def spreads_with_twins(
    config: StudyConfig, plan: FrozenPlan, pilot: Study, table: SeedTable, say: Callable[[str], None]
) -> dict[str, float]:
    """For each hypothesis that would be adjusted, the upper limit of the pilot's spread, be it smaller or larger."""
    assert plan.twins is not None
    use_folders(config.search_path)
    sizes, planned = plan.twins, plan.hypotheses
    contrasts = {
        name: table.contrast(one.outcome, one.weights)
        for name, one in config.hypotheses.items()
        if name in planned and same_test(one, planned[name])
    }
    runs = {(cell, seed) for name, one in contrasts.items() for cell in planned[name].weights for seed in one.seeds}
    plan, twins = _taken_from_pilot(plan, pilot)
    if count := twin_work(config, plan, twins, runs).runs:
        say(f"Making at most {count:,} free runs of twins for the pilot's seeds; adjust=false leaves them out.")
    mapper = TwinProgress(on_this_machine, config.study, count, say)
    if not plan.adjustment:
        plan = plan.with_adjustment(Fitting(config, plan).fit(mapper))
    terms = {name: own for name, own in standing_terms(config, plan).items() if name in contrasts}
    twins |= TwinRuns(config).twins(missing_twins(plan, terms, twins, runs), sizes, mapper)
    spreads = {}
    for name in terms:
        if (luck := luck_of(name, contrasts[name], plan, twins)).by_seed is not None:
            adjusted = luck.taken_from(contrasts[name]).differences
            spreads[name] = power.upper_sd(float(adjusted.std(ddof=1)), len(adjusted))
    return spreads


def _taken_from_pilot(plan: FrozenPlan, pilot: Study) -> tuple[FrozenPlan, dict[TwinKey, TwinOutcomes]]:
    """If the pilot has the same plan, its coefficients and its twins are those that would be made again."""
    fitted = pilot.plan.adjustment
    if not plan.adjustment and fitted and fitted.release == release_digest() and not fitted.was_edited:
        plan = same if (same := plan.with_adjustment(fitted)).hash == pilot.plan.hash else plan
    return plan, readable_twins(pilot.path, plan) if plan.adjustment else {}
