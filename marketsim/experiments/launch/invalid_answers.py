"""Says after a launch why a model's answers are invalid. The stop during one is in `gateway/validity_stop.py`."""

import statistics
from collections import defaultdict

from marketsim.config.providers import RemoteProvider
from marketsim.experiments.planning import StudyWork
from marketsim.gateway.validity_stop import diagnosis
from marketsim.messages import LOW_VALID_RATE, Verdict

_RUNS_READ = 50


def invalid_answer_flags(work: StudyWork) -> list[str]:
    """One sentence for each model and its settings, from the runs of the cells in which too few answers are valid."""
    rates: dict[str, dict[int, float]] = defaultdict(dict)
    for (cell, seed), run in work.current.items():
        if run.valid_rate is not None:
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
