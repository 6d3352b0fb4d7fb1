"""A run's outcomes: those of its kind, and then the user's own."""

import math
from collections.abc import Mapping

import pandas as pd

from marketsim.config.run_settings import RunSettings
from marketsim.config.study import StudyConfig
from marketsim.extensions import function
from marketsim.kind.loading import kind_of
from marketsim.kind.running import Outcomes


def outcome_names(settings: RunSettings) -> list[str]:
    return [*kind_of(settings).outcome_names(settings), *settings.outcomes]


def study_outcome_names(config: StudyConfig) -> list[str]:
    return list(dict.fromkeys(name for cell in config.cells.values() for name in outcome_names(cell.config)))


def outcomes_of(frames: Mapping[str, pd.DataFrame], settings: RunSettings) -> Outcomes:
    """What comes out infinite or not a number is null. No outcome sees the event log, which not every run saves."""
    kind, tables = kind_of(settings), {name: frame for name, frame in frames.items() if name != "events"}
    outcomes = dict(kind.outcomes(kind.frames_class(**tables), settings))
    for name, own in settings.outcomes.items():
        copies = {name: frame.copy(deep=False) for name, frame in tables.items()}  # It cannot change what is saved.
        value = function(own.target, 2, own.options)(kind.frames_class(**copies), settings)
        outcomes[name] = None if value is None else float(value)
    return {name: _plain(value) for name, value in outcomes.items()}


def _plain(value: float | None) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return value if isinstance(value, int) else float(value)
