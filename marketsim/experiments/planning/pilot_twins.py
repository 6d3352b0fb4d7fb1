"""What a design's free twins would save, judged on a pilot's own runs."""

from collections.abc import Callable

from marketsim.analysis.inference import power
from marketsim.analysis.inference.adjustment import luck_of
from marketsim.analysis.inference.contrasts import SeedTable
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_runs import TwinRuns, needed_twins, on_this_machine, standing_terms
from marketsim.experiments.planning.twin_work import twin_work
from marketsim.store import FrozenPlan
from marketsim.store.frozen_plan import same_test
from marketsim.user_folders import use_folders


def spreads_with_twins(
    config: StudyConfig, plan: FrozenPlan, pilot: SeedTable, say: Callable[[str], None]
) -> dict[str, float]:
    """For each hypothesis that would be adjusted, the upper limit of the pilot's spread, be it smaller or larger."""
    assert plan.twins is not None
    use_folders(config.search_path)
    sizes, planned = plan.twins, plan.hypotheses
    contrasts = {
        name: pilot.contrast(one.outcome, one.weights)
        for name, one in config.hypotheses.items()
        if name in planned and same_test(one, planned[name])
    }
    runs = {(cell, seed) for name, one in contrasts.items() for cell in planned[name].weights for seed in one.seeds}
    if count := twin_work(config, plan, {}, runs).runs:
        say(f"Making at most {count:,} free runs of twins for the pilot's seeds; adjust=false leaves them out.")
    if not plan.adjustment:
        plan = plan.with_adjustment(Fitting(config, plan).fit(on_this_machine))
    terms = {name: own for name, own in standing_terms(config, plan).items() if name in contrasts}
    twins, spreads = TwinRuns(config).twins(needed_twins(plan, terms, runs), sizes, on_this_machine), {}
    for name in terms:
        if (luck := luck_of(name, contrasts[name], plan, twins)).by_seed is not None:
            adjusted = luck.taken_from(contrasts[name]).differences
            spreads[name] = power.upper_sd(float(adjusted.std(ddof=1)), len(adjusted))
    return spreads
