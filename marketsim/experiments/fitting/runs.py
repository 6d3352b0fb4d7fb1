"""The outcomes of a search's runs: from the disk if they are there, and else from Ray's workers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import pandas as pd

from marketsim.analysis.series_moments import SPREAD
from marketsim.config.run_settings import RunSettings
from marketsim.experiments.fitting.markets import Markets, Settings
from marketsim.experiments.fitting.saved_search import SavedSearch
from marketsim.experiments.launch.free_runs import FreeRuns, free_outcomes
from marketsim.experiments.planning.identity import cell_identity
from marketsim.kind import Outcomes
from marketsim.outcomes.returns import NAMES

KEPT = (*NAMES, SPREAD, "one_sided_share", "tracking_error", "lost_value")


class Observer(Protocol):
    def say(self, message: str) -> None: ...

    def progress(self, done: int, total: int) -> None:
        """Counts the runs of the present round."""


def kept_outcomes(settings: RunSettings, seed: int) -> Outcomes:
    outcomes = free_outcomes(settings, seed)
    return {name: None if (value := outcomes[name]) is None else float(value) for name in KEPT}


class Runs:
    def __init__(
        self, markets: Markets, saved: SavedSearch, workers: Callable[[], FreeRuns], observer: Observer
    ) -> None:
        """`workers` is called only when a run has to be made, so a finished search never starts Ray."""
        self._markets, self._saved, self._workers, self._observer = markets, saved, workers, observer
        self.used: set[str] = set()

    def __call__(self, runs: Sequence[tuple[Settings, int]]) -> pd.DataFrame:
        configs = {values: self._markets.config(free) for values, free in {str(f): f for f, _ in runs}.items()}
        identities = {values: cell_identity(config) for values, config in configs.items()}
        keys = [f"{identities[str(free)]}/{seed}" for free, seed in runs]
        missing = {
            key: (configs[str(free)], seed)
            for key, (free, seed) in zip(keys, runs, strict=True)
            if key not in self._saved.runs
        }
        if missing:
            made = self._workers().map(kept_outcomes, list(missing.values()))
            for done, (key, outcomes) in enumerate(zip(missing, made, strict=True), 1):
                self._saved.add(key, outcomes)
                self._observer.progress(done, len(missing))
        self.used.update(keys)
        return pd.DataFrame([self._saved.runs[key] for key in keys], columns=list(KEPT), dtype=float)
