"""Freezes a study's coefficients and makes its free twins. A launch does both before it asks any model."""

import itertools
from collections.abc import Callable

from marketsim.experiments.planning import StudyWork
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_progress import TwinProgress
from marketsim.experiments.planning.twin_runs import Mapper, TwinRuns, standing_terms
from marketsim.experiments.planning.twin_work import missing_twins
from marketsim.store.files import json_bytes, write_whole
from marketsim.store.twins import readable_twins, write_twins

_RUNS_AT_ONCE = 1000  # About this many are saved together, so that a kill loses no more.


def make_twins(work: StudyWork, mapper: Mapper, say: Callable[[str], None]) -> None:
    config, path, plan = work.config, work.folder.path, work.folder.plan()
    if not (plan and plan.twins):
        return
    sizes, mapper = plan.twins, TwinProgress(mapper, config.study, work.twin_work.runs, say)
    if not plan.adjustment:
        plan = plan.with_adjustment(Fitting(config, plan).fit(mapper))
        write_whole(path / "plan.json", json_bytes(plan.model_dump(mode="json")))
        say(f"{config.study}: the coefficients are frozen with the plan, whose hash is {plan.hash}.")
    twins, twin_runs = readable_twins(path, plan), TwinRuns(config)
    missing = missing_twins(plan, standing_terms(config, plan), twins, work.runs_afterwards)
    by_seed = [list(keys) for _, keys in itertools.groupby(missing, lambda key: key.seed)]
    # The whole file is written each time, so a long study is saved in a bounded number of steps.
    steps = min(max(len(missing) * sizes.free_seeds // _RUNS_AT_ONCE, 1), len(by_seed), 50)
    for step in range(steps):
        seeds = by_seed[step * len(by_seed) // steps : (step + 1) * len(by_seed) // steps]
        twins |= twin_runs.twins([key for keys in seeds for key in keys], sizes, mapper)
        write_twins(path, plan, twins)
