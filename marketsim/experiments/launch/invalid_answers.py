"""Says why a model's answers are invalid, also in a study too small for the gateway to stop it."""

from collections import defaultdict

import pandas as pd

from marketsim.analysis.inference.contrasts import MIN_VALID_RATE
from marketsim.config.providers import RemoteProvider
from marketsim.experiments.planning.workload import StudyPlan
from marketsim.gateway.validity import diagnosis
from marketsim.messages import Verdict

_RUNS_READ = 50


def invalid_answer_flags(plan: StudyPlan, outcomes: pd.DataFrame) -> list[str]:
    """One sentence for each model and its settings, from the runs of the cells in which too few answers are valid."""
    low = outcomes[outcomes.groupby("cell")["llm_valid_rate"].transform("mean") < MIN_VALID_RATE]
    verdicts: dict[RemoteProvider, list[Verdict[None]]] = defaultdict(list)
    for cell, seed in low.sort_values("seed", kind="stable")[["cell", "seed"]].head(_RUNS_READ).to_numpy().tolist():
        providers = plan.config.cells[cell].config.providers
        decisions = plan.folder.run(cell, seed).frame("decisions", ["provider", "cohort", "reason", "detail"])
        for _, cohort, reason, detail in decisions.dropna(subset="provider").fillna("").to_numpy().tolist():
            if isinstance(provider := providers.get(cohort) or providers[None], RemoteProvider):
                verdicts[provider].append(Verdict(None, reason or None, detail))
    return [
        f"Only {valid} of {len(judged)} answers of {provider.model} are valid; {diagnosis(provider, judged)}."
        for provider, judged in verdicts.items()
        if (valid := sum(not verdict.cause for verdict in judged)) < MIN_VALID_RATE * len(judged)
    ]
