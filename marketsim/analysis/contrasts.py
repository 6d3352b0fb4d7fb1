"""Signed sums of cells, seed by seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketsim.config.study import Cell
from marketsim.outcomes.decisions import TOTALS
from marketsim.outcomes.series import Floats

MIN_VALID_RATE = 0.9
REPLACEMENT = "effect of replacement"
LLM_DECISIONS = "effect of LLM decisions"
MOCK_FLAG = "mock provider: no evidence about LLMs"


@dataclass(frozen=True)
class Contrast:
    differences: Floats  # Of the seeds that have a value in every cell.
    missing_seeds: list[int]  # A run is missing.
    null_seeds: list[int]  # The runs are there, and the outcome is undefined in one.
    flags: list[str]


class SeedTable:
    """A study's outcomes, with the seed as the unit."""

    def __init__(self, outcomes: pd.DataFrame, seeds: Sequence[int]) -> None:
        self.seeds = np.array(sorted(seeds), np.int64)
        self._runs = {str(cell): runs.set_index("seed") for cell, runs in outcomes.groupby("cell", sort=False)}
        self._present = {cell: np.isin(self.seeds, runs.index) for cell, runs in self._runs.items()}
        self._runs = {cell: runs.reindex(self.seeds) for cell, runs in self._runs.items()}
        self._flags = {cell: _cell_flags(cell, runs) for cell, runs in self._runs.items()}
        self._values: dict[tuple[str, str], Floats] = {}

    def values(self, cell: str, outcome: str) -> Floats:
        if (cell, outcome) not in self._values:
            known = cell in self._runs and outcome in self._runs[cell]
            self._values[cell, outcome] = (
                self._runs[cell][outcome].to_numpy(np.float64) if known else np.full(len(self.seeds), np.nan)
            )
        return self._values[cell, outcome]

    def has(self, cell: str, outcome: str) -> bool:
        """Tokens and costs are 0 without a model, and comparing that with a model's would find nothing new."""
        if outcome in TOTALS and not np.nansum(self.values(cell, "llm_calls")):
            return False
        return not np.isnan(self.values(cell, outcome)).all()

    def contrast(self, outcome: str, weights: Mapping[str, float]) -> Contrast:
        terms = np.array([weight * self.values(cell, outcome) for cell, weight in weights.items()])
        differences = terms.sum(axis=0)
        differences[np.abs(differences) <= 1e-14 * np.abs(terms).sum(axis=0)] = 0  # Rounding error has no sign.
        present = np.all([self._present.get(cell, np.zeros(len(self.seeds), bool)) for cell in weights], axis=0)
        null = present & np.isnan(differences)
        flags = list(dict.fromkeys(flag for cell in weights for flag in self._flags.get(cell, [])))
        if null.any():
            flags.append(f"{null.sum()} of {present.sum()} pairs lost to null outcomes")
        return Contrast(differences[present & ~null], self.seeds[~present].tolist(), self.seeds[null].tolist(), flags)


def contrast_kind(cells: Sequence[Cell]) -> str | None:
    """Against classical traders, most of a difference is the order flow that left. Only `original` holds that fixed."""
    policies = {cell.config.llm.policy if cell.config.replaced_count else None for cell in cells}
    shares = {cell.config.replaced_count for cell in cells}
    if len(shares) > 1:
        return REPLACEMENT
    return LLM_DECISIONS if policies == {"llm", "original"} else None


def main_effects(cells: Mapping[str, Cell]) -> list[tuple[str, str, dict[str, float]]]:
    """Each value of a factor against its first, averaged over the other factors: the two names, and the weights."""
    found = []
    factorial = {name: cell.levels for name, cell in cells.items() if cell.levels and not cell.inherited}
    firsts = next(iter(factorial.values()), {})
    for factor, first in firsts.items() if len(firsts) > 1 else ():
        members: dict[str, list[str]] = {}
        for name, levels in factorial.items():
            members.setdefault(levels[factor], []).append(name)
        for level, names in members.items():
            if level != first:
                weights = dict.fromkeys(names, 1 / len(names)) | dict.fromkeys(members[first], -1 / len(names))
                found.append((f"{factor}={level}", f"{factor}={first}", weights))
    return found


def _cell_flags(cell: str, runs: pd.DataFrame) -> list[str]:
    flags = []
    if "provider" in runs and any("mock" in str(names).split("+") for names in runs["provider"].unique()):
        flags.append(MOCK_FLAG)
    if "llm_valid_rate" in runs and (valid := runs["llm_valid_rate"].mean()) < MIN_VALID_RATE:
        flags.append(f"only {valid:.1%} of the answers in {cell} are valid")
    return flags
