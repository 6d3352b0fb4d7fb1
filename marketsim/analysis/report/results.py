"""A saved study as the report's sections read it. Each shows a bounded number of cells, seeds and rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

import numpy as np
import pandas as pd

from marketsim.analysis.inference.statistics import Interval, sign_flip_interval, t_interval
from marketsim.analysis.redefinitions import Redefinitions, redefinitions
from marketsim.analysis.report.figures import Figure
from marketsim.analysis.report.tables import Table
from marketsim.config.saved_settings import as_saved
from marketsim.kind import Kind, Measure
from marketsim.kind.interface import Settings
from marketsim.kind.saved_run import NotReplayableError
from marketsim.store.studies import Study

TABLE_CELLS = 40
OLD_MARK = "[old]"  # It follows an outcome that has been redefined since the study was stored.
MOCK_MARK = "[mock]"  # Marks are words, because an economist reads a star or a dagger as significance.
MOCK_WARNING = f"{MOCK_MARK} Mock provider: no evidence about LLMs."
_CAVEATS = {"mock": MOCK_WARNING, "library": "[library] Library provider: it approximates a model, and is not one."}

Exhibit = Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    exhibits: Sequence[Exhibit]
    text: Sequence[str] = ()
    findings: Sequence[str] = ()  # Whole sentences for the top of the page, each of which must stand alone.


class Results(Generic[Settings]):
    def __init__(self, study: Study, human_table: Path | None = None) -> None:
        """`human_table` is the user's table of results with human subjects, to set beside the study's."""
        self.study = study
        self.kind: Kind[Settings] = study.kind
        self.human_table = human_table
        self.cells = study.design.cells
        self.plan = study.plan
        self.confidence = f"{100 * (1 - self.plan.alpha):g}%"
        self.outcomes = study.outcomes
        self._rows = self.outcomes.groupby("cell", sort=False).indices
        self._seeds = self.outcomes["seed"].to_numpy()
        self.finished = [cell for cell in self.cells if cell in self._rows]
        self.own_outcomes = list(dict.fromkeys(name for cell in self.cells for name in self.settings(cell)["outcomes"]))
        self._tested = {cell for one in self.plan.hypotheses.values() for cell in one.weights}
        self._configs: dict[str, Settings] = {}

    def settings(self, cell: str) -> dict[str, Any]:
        return self.cells[cell].settings

    def config(self, cell: str) -> Settings:
        """Ask only for the few cells that are drawn, since validating thousands would take seconds."""
        if cell not in self._configs:
            self._configs[cell] = as_saved(self.kind.settings, self.settings(cell))
        return self._configs[cell]

    def labels(self, cell: str) -> dict[str, Any]:
        return self.cells[cell].labels

    def versus(self, cell: str) -> str | None:
        """The cell's control, if that has any run."""
        versus = self.cells[cell].versus
        return versus if versus in self._rows else None

    @cached_property
    def with_models(self) -> list[str]:
        return [cell for cell in self.finished if self.labels(cell)["provider"]]

    def seeds(self, cell: str) -> list[int]:
        return list(self._seeds[self._rows.get(cell, [])].tolist())

    def _caveats(self, cells: Iterable[str]) -> list[str]:
        used = {name for cell in cells if cell in self.cells for name in str(self.labels(cell)["provider"]).split("+")}
        return [caveat for name, caveat in _CAVEATS.items() if name in used]

    def warning(self, cells: Iterable[str]) -> str | None:
        return " ".join(self._caveats(cells)) or None

    def marked(self, name: str, cells: Iterable[str] | None = None) -> str:
        """A cell's name, or that of something made from `cells`, with the marks that point to the warning."""
        return " ".join([name, *(caveat.split()[0] for caveat in self._caveats([name] if cells is None else cells))])

    def sample(self, cells: Sequence[str], most: int, needed: Sequence[str] = ()) -> tuple[list[str], list[str]]:
        """The first cell, the needed, those of the hypotheses, and others evenly spaced; and a note to say so."""
        if len(cells) <= most:
            return list(cells), []
        chosen = set(list(dict.fromkeys([cells[0], *needed, *(cell for cell in cells if cell in self._tested)]))[:most])
        others = [cell for cell in cells if cell not in chosen]
        chosen.update(others[place] for place in evenly(len(others), most - len(chosen)))
        return [cell for cell in cells if cell in chosen], [f"A sample of {most} of the {len(cells):,} cells."]

    def frame(self, cell: str, seed: int, name: str, columns: list[str]) -> pd.DataFrame | None:
        """Returns None if the run has been removed since the tables were written, or its frames cannot be rebuilt."""
        try:
            return self.study.frame(self.study.folder.run(cell, seed), name, columns)
        except (FileNotFoundError, NotReplayableError):
            return None

    def measure(self, outcome: str) -> Measure:
        measure = Measure(outcome, "own unit") if outcome in self.own_outcomes else self.kind.measure(outcome)
        return measure._replace(words=measure.words + self.redefinition_mark(outcome))

    @cached_property
    def redefined(self) -> Redefinitions:
        return redefinitions(self.study)

    def redefinition_mark(self, outcome: str) -> str:
        return f" {OLD_MARK}" if outcome in self.redefined.outcomes else ""

    def values(self, cell: str, outcome: str) -> pd.Series:
        """The outcome by seed, in the unit that is shown and without nulls."""
        if outcome not in self.outcomes or cell not in self._rows:
            return pd.Series(dtype="float64")
        rows = self._rows[cell]
        values = self.outcomes[outcome].to_numpy(np.float64)[rows] * self.measure(outcome).scale
        return pd.Series(values[~np.isnan(values)], self._seeds[rows][~np.isnan(values)])

    def interval(self, values: pd.Series) -> Interval:
        """The t interval of a cell's mean."""
        return t_interval(values.dropna().to_numpy(), self.plan.alpha)

    def effect(self, cell: str, versus: str, outcome: str) -> Interval:
        differences = self.values(cell, outcome) - self.values(versus, outcome)
        # Version 0.1.0 stored t intervals, without that column, and a figure must agree with the tables.
        interval = sign_flip_interval if "confidence" in self.study.effects else t_interval
        return interval(differences.dropna().to_numpy(), self.plan.alpha)

    @cached_property
    def _common_seeds(self) -> set[int]:
        """Free cells finish first, and means over different seeds would differ by the seeds alone."""
        runs = self.outcomes["seed"].value_counts()
        return set(runs.index[runs == len(self.finished)])

    @cached_property
    def _means(self) -> pd.DataFrame:
        rows = self.outcomes[self.outcomes["seed"].isin(self._common_seeds)] if self._common_seeds else self.outcomes
        return rows.groupby("cell", sort=False).mean(numeric_only=True)

    def mean(self, cell: str, outcome: str) -> float:
        known = outcome in self._means and cell in self._rows
        return float(self._means[outcome][cell]) * self.measure(outcome).scale if known else np.nan

    def defined(self, cells: Sequence[str], outcomes: Iterable[str]) -> list[str]:
        """Those of the outcomes that have a value in any of the cells."""
        counts = self._means.loc[list(cells)].count()
        return [outcome for outcome in outcomes if counts.get(outcome, 0)]

    def first_to_define(self, cells: Sequence[str], outcomes: Iterable[str]) -> list[str]:
        """A sample needs these cells, or a trader type or an outcome that only one cell has could be lost."""
        means = self._means.loc[list(cells)]
        return [str(means[outcome].first_valid_index()) for outcome in self.defined(cells, outcomes)]

    def headline_outcomes(self, cells: Sequence[str], most: int) -> list[str]:
        """Those of the hypotheses, the user's own, and then the usual ones."""
        usual = self.kind.headline_outcomes(self.config(cells[0]))
        planned = [one.outcome for one in self.plan.hypotheses.values()]
        return self.defined(cells, dict.fromkeys([*planned, *self.own_outcomes, *usual]))[:most]

    def means_table(
        self,
        name: str,
        title: str,
        cells: Sequence[str],
        columns: dict[str, str],
        *notes: str,
        events: Collection[str] = (),
    ) -> Table:
        """A row for each cell. `columns` gives the heading of each outcome.

        The outcomes in `events` are 0 unless something happened, and are shown with the seeds in which it did.
        """
        shown, sampled = self.sample(cells, TABLE_CELLS, self.first_to_define(cells, columns))
        rows = [[self.marked(cell), *(self.mean(cell, outcome) for outcome in columns)] for cell in shown]
        frame = pd.DataFrame(rows, columns=["cell", *columns.values()])
        general = (
            f"Means over the {len(self._common_seeds)} seeds that all cells have, where the outcome is defined."
            if self._common_seeds
            else "No seed is complete in all cells, so these means are over different seeds and cannot be compared."
        )
        remarks = {
            (row, heading): remark
            for row, cell in enumerate(shown)
            for outcome, heading in columns.items()
            if (remark := self._seed_count(cell, outcome, is_event=outcome in events))
        }
        text, warning = [" ".join([general, *notes, *sampled])], self.warning(shown)
        return Table(name, title, frame, text, warning, precise=self.own_outcomes, remarks=remarks, outcomes=columns)

    def _seed_count(self, cell: str, outcome: str, *, is_event: bool) -> str | None:
        """Of the seeds behind a mean, in how many an event happened, or else how many have the outcome, if not all."""
        seeds, values = self._common_seeds or set(self.seeds(cell)), self.values(cell, outcome)
        values = values[values.index.isin(seeds)]
        if is_event and values.any():
            return f"{np.count_nonzero(values):,} of {counted(len(values), 'seed')}"
        return f"over {len(values):,} of {len(seeds):,} seeds" if 0 < len(values) < len(seeds) else None

    def headings(self, outcomes: Iterable[str]) -> dict[str, str]:
        return {outcome: self.measure(outcome).heading for outcome in outcomes}


def evenly(count: int, most: int) -> list[int]:
    """At most `most` positions among `count`, from the first to the last."""
    return list(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def seed_ranges(seeds: Iterable[int]) -> str:
    stretches: list[list[int]] = []
    for seed in sorted(seeds):
        if stretches and seed == stretches[-1][1] + 1:
            stretches[-1][1] = seed
        else:
            stretches.append([seed, seed])
    return listed([str(first) if first == last else f"{first} to {last}" for first, last in stretches])
