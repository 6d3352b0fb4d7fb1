"""The sentences that a reader of a study's results must see first."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from marketsim.config.providers import names_mock
from marketsim.experiments.launch.invalid_answers import invalid_answer_flags
from marketsim.experiments.planning.workload import StudyPlan
from marketsim.outcomes.efficiency import LOST_GAP
from marketsim.store.manifest import REJECTED_SHARE

_NAMED_RUNS = 6


def study_flags(plan: StudyPlan, outcomes: pd.DataFrame) -> list[str]:
    return [*_about_models(plan, outcomes), *invalid_answer_flags(plan, outcomes), *_about_markets(plan, outcomes)]


def _about_models(plan: StudyPlan, outcomes: pd.DataFrame) -> Iterator[str]:
    snapshots = defaultdict(set)
    for saved in plan.current.values():
        for model, name in saved.snapshots:
            snapshots[model].add(name)
    for model, names in sorted(snapshots.items()):
        if len(names) > 1:
            yield (
                f"The model {model} answered under {len(names)} snapshots ({', '.join(sorted(names))}), "
                "so its runs may not be comparable."
            )
    if any(map(names_mock, outcomes["provider"].unique())):
        yield "The mock provider is a seeded rule: these figures are no evidence about LLMs."
    if any("library" in str(names).split("+") for names in outcomes["provider"].unique()):
        yield "The library provider replays recorded decisions: it approximates a model, and is not one."
    runs = [cell.config for cell in plan.config.cells.values() if cell.config.calls_model]
    for name in sorted({run.prompt.name for run in runs if run.prompt.demonstration}):
        yield (
            f"This is a demonstration: the prompt {name} teaches the model a rule by worked examples, so its decisions "
            "are no evidence about how LLMs trade."
        )


def _about_markets(plan: StudyPlan, outcomes: pd.DataFrame) -> Iterator[str]:
    if idle := int(outcomes["no_trades"].sum()):
        yield f"Nobody traded in {idle} of the runs; their trade-based outcomes are null."
    if lost := [f"{cell} seed {seed}" for cell, seed in outcomes[outcomes["lost_value"] == 1][["cell", "seed"]].values]:
        yield (
            f"The price lost its value for good in {len(lost):,} of the runs: it stayed over {LOST_GAP:.0%} away "
            f"until the end ({', '.join(lost[:_NAMED_RUNS])}{', ...' if lost[_NAMED_RUNS:] else ''}). "
            "Such runs can dominate a cell's mean; the outcome lost_value marks them."
        )
    rejections = Counter(found for saved in plan.current.values() for found in saved.rejected_types)
    for (name, reason), runs in sorted(rejections.items()):
        yield f"{rejection_warning(name, reason)} This happened in {runs:,} of the runs."


def rejection_warning(type_name: str, reason: str) -> str:
    return (
        f"The exchange rejected {REJECTED_SHARE:.0%} or more of the orders of {type_name}, mostly as {reason} "
        "(docs/model.md lists the reasons), so those traders hardly took part."
    )
