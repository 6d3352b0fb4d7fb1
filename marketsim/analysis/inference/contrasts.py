"""Signed sums of cells, seed by seed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marketsim.config.providers import names_mock
from marketsim.config.study import Cell
from marketsim.kind import Kind
from marketsim.messages import LOW_VALID_RATE, USAGE_OUTCOMES

MOCK_FLAG = "mock provider: no evidence about LLMs"
DEMONSTRATION_FLAG = "demonstration: the prompt teaches the rule"


@dataclass(frozen=True)
class Contrast:
    differences: NDArray[np.float64]  # There is one for each seed that has a value in every cell.
    seeds: list[int]  # These are those seeds.
    missing_seeds: list[int]  # A run is missing.
    null_seeds: list[int]  # The runs are there, and the outcome is undefined in one.
    flags: list[str]


class SeedTable:
    """A study's outcomes, with the seed as the unit."""

    def __init__(
        self, outcomes: pd.DataFrame, seeds: Sequence[int], kind: Kind, cells: Mapping[str, Cell] | None = None
    ) -> None:
        """`cells` adds the flags that the table's own labels cannot give."""
        self._kind = kind
        self._cells = cells or {}
        self.seeds = np.array(sorted(seeds), np.int64)
        chosen = outcomes[outcomes["seed"].isin(self.seeds)]
        self._columns = {str(name): column for name, column in chosen.items()}
        self._numbers: dict[str, NDArray[np.float64]] = {}
        self._rows = {str(cell): np.asarray(rows) for cell, rows in chosen.groupby("cell", sort=False).indices.items()}
        places = np.searchsorted(self.seeds, chosen["seed"].to_numpy(np.int64))
        self._places = {cell: places[rows] for cell, rows in self._rows.items()}
        self._present = {cell: np.isin(np.arange(len(self.seeds)), found) for cell, found in self._places.items()}
        firsts = chosen.drop_duplicates("cell").set_index("cell").select_dtypes(exclude="number").to_dict("index")
        self._labels = {
            str(cell): {str(name): one for name, one in row.items() if isinstance(one, str)}
            for cell, row in firsts.items()
        }
        self._flags = {cell: self._cell_flags(cell) for cell in self._rows}

    def values(self, cell: str, outcome: str) -> NDArray[np.float64]:
        """One for each seed; NaN where the run is missing or the outcome is null."""
        values = np.full(len(self.seeds), np.nan)
        if cell in self._rows and outcome in self._columns:
            if outcome not in self._numbers:
                self._numbers[outcome] = self._columns[outcome].to_numpy(np.float64)
            values[self._places[cell]] = self._numbers[outcome][self._rows[cell]]
        return values

    def has_runs(self, cell: str) -> bool:
        return cell in self._rows

    def has(self, cell: str, outcome: str) -> bool:
        """Tokens and costs are 0 without a model, and comparing that with a model's would find nothing new."""
        if outcome in USAGE_OUTCOMES and not np.nansum(self.values(cell, "llm_calls")):
            return False
        return not np.isnan(self.values(cell, outcome)).all()

    def contrast(self, outcome: str, weights: Mapping[str, float]) -> Contrast:
        terms = np.array([weight * self.values(cell, outcome) for cell, weight in weights.items()])
        differences = terms.sum(axis=0)
        differences[np.abs(differences) <= 1e-14 * np.abs(terms).sum(axis=0)] = 0  # Rounding error has no sign.
        present = np.all([self._present.get(cell, np.zeros(len(self.seeds), bool)) for cell in weights], axis=0)
        null = present & np.isnan(differences)
        flags = list(dict.fromkeys(flag for cell in weights for flag in self._flags.get(cell, [])))
        is_paired = outcome in self._kind.paired_outcomes  # Such an outcome is measured against the cell's control.
        controls = [self._cells[cell].versus for cell in weights if is_paired and cell in self._cells]
        flags += self._schema_flags([*weights, *filter(None, controls)])
        flags += self._kind.contrast_cautions(outcome, [self._labels.get(cell, {}) for cell in weights])
        if null.any():
            flags.append(f"{null.sum()} of {present.sum()} pairs lost to null outcomes")
        paired, missing, lost = (self.seeds[chosen].tolist() for chosen in (present & ~null, ~present, null))
        return Contrast(differences[present & ~null], paired, missing, lost, flags)

    def _label(self, cell: str, name: str) -> str | None:
        return self._labels.get(cell, {}).get(name)

    def _schema_flags(self, cells: Iterable[str]) -> list[str]:
        """A constrained model cannot make the mistakes that turn another's decisions into holds."""
        schemas = {cell: schema for cell in cells if (schema := self._label(cell, "llm_schema"))}
        if len(set(schemas.values())) < 2:
            return []
        constrained = ", ".join(cell for cell, schema in schemas.items() if "per_request" in schema)
        return [f"compares constrained answers ({constrained}) with unconstrained ones"]

    def _cell_flags(self, cell: str) -> list[str]:
        flags = [MOCK_FLAG] if names_mock(self._label(cell, "provider")) else []
        if cell in self._cells and self._cells[cell].config.is_demonstration:
            flags.append(DEMONSTRATION_FLAG)
        rates = self.values(cell, "llm_valid_rate")
        if not np.isnan(rates).all() and (valid := np.nanmean(rates)) < LOW_VALID_RATE:
            flags.append(f"only {valid:.1%} of the answers in {cell} are valid")
        return flags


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
