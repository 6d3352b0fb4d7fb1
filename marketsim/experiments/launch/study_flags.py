"""The sentences that a reader of a study's results must see first."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from marketsim.config.providers import RemoteProvider, names_mock
from marketsim.experiments.planning import StudyWork
from marketsim.gateway.validity_stop import diagnosis
from marketsim.kind import kind_of
from marketsim.messages import LOW_VALID_RATE, Verdict

_RUNS_READ = 50
_CAUSES = 5


def study_flags(work: StudyWork, outcomes: pd.DataFrame) -> list[str]:
    warnings = Counter(warning for run in work.current.values() for warning in run.traits.warnings)
    return [
        *(f"{cell} has no result: {cause}." for cell, cause in sorted(work.unsolved.items())[:_CAUSES]),
        *_about_models(work, outcomes),
        *_about_invalid_answers(work),
        *kind_of(work.config.run).warnings(outcomes),
        *(f"{warning} This happened in {runs:,} of the runs." for warning, runs in sorted(warnings.items())),
    ]


def _about_models(work: StudyWork, outcomes: pd.DataFrame) -> Iterator[str]:
    returned_names = defaultdict(set)
    for run in work.current.values():
        for model, name in run.traits.returned_models:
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


def _about_invalid_answers(work: StudyWork) -> list[str]:
    """One sentence for each model and its settings, from the runs of the cells in which too few answers are valid."""
    rates: dict[str, dict[int, float]] = defaultdict(dict)
    for (cell, seed), run in work.current.items():
        if run.valid_rate is not None and run.traits.has_frames:  # A run without frames called no model.
            rates[cell][seed] = run.valid_rate
    low = [cell for cell, by_seed in rates.items() if statistics.fmean(by_seed.values()) < LOW_VALID_RATE]
    verdicts: dict[RemoteProvider, list[Verdict]] = defaultdict(list)
    runs = sorted((seed, cell) for cell in low for seed in rates[cell])
    for seed, cell in runs[:_RUNS_READ]:
        providers = work.config.cells[cell].config.providers
        answers = work.folder.run(cell, seed).frame("decisions").dropna(subset="provider")
        for cohort, reason, detail in (
            answers.reindex(columns=["cohort", "reason", "detail"]).astype(object).fillna("").to_numpy().tolist()
        ):
            if isinstance(provider := providers.get(cohort) or providers[None], RemoteProvider):
                verdicts[provider].append(Verdict(None, reason or None, detail))
    return [
        f"Only {valid} of {len(judged)} answers of {provider.model} are valid; {diagnosis(provider, judged)}."
        for provider, judged in verdicts.items()
        if (valid := sum(not verdict.cause for verdict in judged)) < LOW_VALID_RATE * len(judged)
    ]
