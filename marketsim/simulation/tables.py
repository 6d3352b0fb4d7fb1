"""The tables that a run leaves behind."""

from dataclasses import dataclass

import pandas as pd

BOOKKEEPING = ("billed_usd", "cached_hit", "latency_s", "attempts")
"""Columns of `decisions` that say how an answer was obtained, and so differ in a replay."""


@dataclass(frozen=True, eq=False)
class Frames:
    ticks: pd.DataFrame
    trades: pd.DataFrame
    agents: pd.DataFrame
    decisions: pd.DataFrame
    events: pd.DataFrame | None = None
