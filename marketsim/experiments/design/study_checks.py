"""What can be found wrong with a study of any kind, once all of its cells are known."""

import itertools
from collections.abc import Iterator

from marketsim.config.error_messages import Origin
from marketsim.config.study import StudyConfig
from marketsim.config.trees import leaves, within
from marketsim.errors import InputError, nearest
from marketsim.experiments.design.overrides import Override
from marketsim.kind import kind_of
from marketsim.kind.outcomes import outcome_names, study_outcome_names
from marketsim.messages import BOOKKEEPING_OUTCOMES

MAX_RUNS = 1_000_000


def check_size(cells: int, seeds: int, earlier_runs: int) -> None:
    if earlier_runs + cells * seeds > MAX_RUNS:
        swept = ", with the rest of the sweep," if earlier_runs else ""
        raise InputError(f"{cells:,} cells x {seeds:,} seeds{swept} is over the limit of {MAX_RUNS:,} runs")


def check_study(config: StudyConfig, overrides: list[Override], origin: Origin) -> None:
    """Raises the first problem. Each starts with the key that it blames."""
    of_its_kind = kind_of(config.run).study_problems(config)
    problems = itertools.chain(
        _names(config), _hypotheses(config), _twins(config), of_its_kind, _shadowed(config, overrides)
    )
    if problem := next(problems, None):
        raise InputError(f"{problem} ({origin(problem.split()[0].rstrip(':'))})")


def _names(config: StudyConfig) -> Iterator[str]:
    for name in config.only or ():
        if name not in config.cells:
            yield f"only names {name}, which is not a cell; {nearest(name, config.cells)}"
    known = set(study_outcome_names(config))
    for name in config.targets.keys() - known:
        yield f"targets.{name} is not an outcome; {nearest(name, known)}"
    if config.extends == config.study:
        yield f"extends is {config.extends}, the study's own name; give the new one another name="
    if config.output.events and not kind_of(config.run).has_event_log:
        yield f"output.events is true, and an experiment of the kind {config.run.kind} keeps no event log"


def _hypotheses(config: StudyConfig) -> Iterator[str]:
    known = set(study_outcome_names(config)) - set(BOOKKEEPING_OUTCOMES)
    for name, hypothesis in config.hypotheses.items():
        key, outcome = f"hypotheses.{name}", hypothesis.outcome
        if outcome not in known:
            yield f"{key}.outcome is {outcome!r}, which is not an outcome; {nearest(outcome, known)}"
        for cell in hypothesis.weights:
            if cell not in config.cells:
                yield f"{key}.weights names {cell}, which is not a cell; {nearest(cell, config.cells)}"
            elif outcome not in outcome_names(config.cells[cell].config):
                yield f"{key}: {outcome} is always null in the cell {cell}, because it has no such outcome"
        controls = {config.cells[cell].versus for cell in hypothesis.weights if cell in config.cells}
        if outcome in kind_of(config.run).paired_outcomes and (None in controls or len(controls) > 1):
            yield f"{key}: {outcome} is measured against a cell's control, so its cells need one and the same versus"


def _twins(config: StudyConfig) -> Iterator[str]:
    if not config.adjust:
        return
    if not kind_of(config.run).twin_policies:
        yield f"adjust is true, and an experiment of the kind {config.run.kind} has no free twins; leave it out"
    tested = {cell for one in config.hypotheses.values() for cell in one.weights}
    if len(tested) * len(config.seed_list) * config.twins.free_seeds > MAX_RUNS:
        yield (
            f"adjust is true, and {len(tested):,} cells x {len(config.seed_list):,} seeds x twins.free_seeds is over "
            f"the limit of {MAX_RUNS:,} runs; lower twins.free_seeds, or leave adjust out"
        )


def _shadowed(config: StudyConfig, overrides: list[Override]) -> Iterator[str]:
    cells = [cell for cell in config.cells.values() if not cell.inherited]
    for key, _ in (leaf for override in overrides for leaf in leaves(override.value, override.key)):
        reached = [cell for cell in cells if not cell.sets(key)]
        if within(key, "provider"):
            reached = [cell for cell in reached if cell.config.provider.name == config.run.provider.name]
        if key != "provider" and not reached:
            yield f"{key} has no effect: every cell of {config.design}.yaml sets it"
