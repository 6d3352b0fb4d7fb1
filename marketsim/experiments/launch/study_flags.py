"""The sentences that a reader of a study's results must see first."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from marketsim.config.providers import names_mock
from marketsim.experiments.launch.invalid_answers import invalid_answer_flags
from marketsim.experiments.planning import StudyWork
from marketsim.kind import kind_of


def study_flags(work: StudyWork, outcomes: pd.DataFrame) -> list[str]:
    warnings = Counter(warning for run in work.current.values() for warning in run.warnings)
    return [
        *_about_models(work, outcomes),
        *invalid_answer_flags(work),
        *kind_of(work.config.run).warnings(outcomes),
        *(f"{warning} This happened in {runs:,} of the runs." for warning, runs in sorted(warnings.items())),
    ]


def _about_models(work: StudyWork, outcomes: pd.DataFrame) -> Iterator[str]:
    returned_names = defaultdict(set)
    for run in work.current.values():
        for model, name in run.returned_models:
            returned_names[model].add(name)
    for model, names in sorted(returned_names.items()):
        if len(names) > 1:
            yield (
                f"The model {model} answered under {len(names)} snapshots ({', '.join(sorted(names))}), "
                "so its runs may not be comparable."
            )
    if any(map(names_mock, outcomes["provider"].unique())):
        yield "The mock provider is a seeded rule: these figures are no evidence about LLMs."
    if any("library" in str(names).split("+") for names in outcomes["provider"].unique()):
        yield "The library provider replays recorded decisions: it approximates a model, and is not one."
    taught = [cell.config for cell in work.config.cells.values() if cell.config.is_demonstration]
    for name in sorted({str(kind_of(run).labels(run).get("prompt", "of this study")) for run in taught}):
        yield (
            f"This is a demonstration: the prompt {name} teaches the model a rule by worked examples, so its decisions "
            "are no evidence about how LLMs trade."
        )
