"""Checks a study's twins and coefficients against new free runs, and lists the twins for an export."""

import math
from collections.abc import Iterator

import pandas as pd

from marketsim.config.study import TwinSettings
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_runs import TwinRuns, needed_twins, on_this_machine, standing_terms
from marketsim.release import release_digest
from marketsim.store import Study
from marketsim.store.files import DamagedError
from marketsim.store.twins import TWINS, TwinKey, TwinOutcomes, read_twins

_COEFFICIENT_SLACK = 0.01  # The optimiser may stop elsewhere on another machine.
_RUNS_AT_ONCE = 50_000  # It bounds the memory.
_ANOTHER_RELEASE = "the marketsim that first launched the study"


def twin_damage(study: Study) -> str | None:
    """What is wrong with the file of twins, as far as can be told without a run."""
    try:
        saved = read_twins(study.path, study.plan)
    except DamagedError:
        return "it is damaged"
    return next((f"it lacks the twins of the seed {key.seed}" for key in _needed(study) if key not in saved), None)


def twin_checks(study: Study) -> Iterator[tuple[str, str | None, str | None]]:
    """Each has a file's name, any difference, and the other release that may be its cause."""
    if not (study.plan.twins and (adjustment := study.plan.adjustment)):
        return
    if adjustment.was_edited:
        yield "plan.json", "its coefficients have been edited", None
    elif adjustment.release == release_digest():  # Another release may fit in another way, and no result depends on it.
        yield "plan.json", _coefficient_difference(study), None
    if damage := twin_damage(study):
        yield TWINS, damage, None
        return
    saved = read_twins(study.path, study.plan)
    for key, fresh in _made_again(TwinRuns(study.config), _needed(study), study.plan.twins):
        if (fresh.on_seed, fresh.on_free_seeds) != (saved[key].on_seed, saved[key].on_free_seeds):
            difference = f"the twins of {key.cell} on the seed {key.seed} give another {key.outcome}"
            yield TWINS, difference, None if saved[key].release == fresh.release else _ANOTHER_RELEASE
            return


def _needed(study: Study) -> list[TwinKey]:
    runs = ((run.cell, run.seed) for run in study.folder.runs())
    return needed_twins(study.plan, standing_terms(study.config, study.plan), runs)


def _made_again(
    twin_runs: TwinRuns, keys: list[TwinKey], sizes: TwinSettings
) -> Iterator[tuple[TwinKey, TwinOutcomes]]:
    at_once = _RUNS_AT_ONCE // sizes.free_seeds
    for start in range(0, len(keys), at_once):
        yield from twin_runs.twins(keys[start : start + at_once], sizes, on_this_machine).items()


def _coefficient_difference(study: Study) -> str | None:
    """That free runs give them shows that they were not chosen with the study's results in view."""
    fresh = Fitting(study.config, study.plan).fit(on_this_machine).terms
    for name, terms in standing_terms(study.config, study.plan).items():
        slack = _COEFFICIENT_SLACK * max(map(abs, study.plan.hypotheses[name].weights.values()))
        old, new = ({(one.cell, one.policy): one.coefficient for one in own} for own in (terms, fresh.get(name, [])))
        if not all(math.isclose(old.get(twin, 0), new.get(twin, 0), abs_tol=slack) for twin in old | new):
            return f"the free runs do not give its coefficients for {name}"
    return None


def twins_table(study: Study) -> pd.DataFrame:
    """A row for each run of a twin in each adjusted hypothesis. `analysis/dictionary.py` describes the columns."""
    assert study.plan.twins is not None
    saved, twin_runs, rows = read_twins(study.path, study.plan), TwinRuns(study.config), []
    for name, terms in standing_terms(study.config, study.plan).items():
        by_twin = {(term.cell, term.policy, study.plan.hypotheses[name].outcome): term for term in terms}
        for key, found in saved.items():
            if term := by_twin.get(key[:3]):
                planned = twin_runs.runs_of(key, study.plan.twins)
                for sign, runs, values in zip((1, -1), planned, (found.on_seed, found.on_free_seeds), strict=True):
                    weight = sign * term.coefficient / len(values)
                    rows += [
                        (name, key.seed, *twin, seed, term.typical if value is None else value, weight)
                        for (twin, seed), value in zip(runs, values, strict=True)
                    ]
    columns = ["hypothesis", "seed", "cell", "policy", "outcome", "redraw", "run_seed", "value", "weight"]
    return pd.DataFrame(rows, columns=columns)
