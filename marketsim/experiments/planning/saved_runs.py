"""Sorts a study's saved runs into those that are current, those that are outdated, and those that are damaged.

A run is current if it has its cell's identity. One that another release made is current too if the user has changed
nothing and it replays to the same frames. A run counts as damaged only if making it again will give it back.

A free run that the index knows, and whose files have not been touched, is not opened. A paid one always is.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from marketsim.config.providers import is_paid
from marketsim.config.run_settings import RunSettings
from marketsim.config.study import StudyConfig, code_among
from marketsim.experiments.planning.identity import own_code_digest
from marketsim.experiments.planning.jobs import PaidRun
from marketsim.experiments.planning.older_runs import OlderRun, Replayed, replayed
from marketsim.experiments.planning.paid_runs import paid_run, was_paid_for
from marketsim.experiments.planning.processes import mapped
from marketsim.experiments.planning.run_index import read_index
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.gateway.cache_check import require_whole_cache
from marketsim.store import Manifest, RunFolder, SavedDesign, StudyFolder
from marketsim.store.files import read_parquet
from marketsim.store.replays import read_replays

Key = tuple[str, int]  # A cell and a seed.


@dataclass
class SavedRuns:
    current: dict[Key, RunSummary] = field(default_factory=dict)
    outdated: list[RunFolder] = field(default_factory=list)
    damaged: dict[Key, str] = field(default_factory=dict)  # The damage, in words.
    indexed: dict[Key, RunSummary] = field(default_factory=dict)  # What the index held before the launch.

    older: dict[Key, Replayed] = field(default_factory=dict)  # How each run of another release came out.
    made_by: str = "the version that made it"  # That release, in words.
    replayed: dict[str, str] = field(default_factory=dict)  # The identity of each current one, by its `run_id`.

    paid: dict[tuple[str | None, int], PaidRun] = field(default_factory=dict)
    """Those that are not current. The cell is None if the design no longer has it, since it may have been renamed."""
    any_paid: bool = False
    providers: set[str] = field(default_factory=set)

    def cells(self, result: Replayed) -> set[str]:
        """Those in which a run of another release came out so."""
        return {cell for (cell, _), one in self.older.items() if one is result}

    @property
    def superseded(self) -> int:
        """How many runs of another release would be replaced by different ones, or dropped."""
        return sum(one is not Replayed.IDENTICALLY for one in self.older.values())


def sort_saved_runs(
    config: StudyConfig, folder: StudyFolder, design: SavedDesign | None, identities: dict[str, str]
) -> SavedRuns:
    """`design` is the one of the study's last launch."""
    sorter = _Sorter(config, design, identities, read_replays(folder))
    sorter.found.indexed = read_index(folder)
    older = [found for run in folder.runs() if (found := sorter.sort(run))]
    if any(one.settings and one.settings.calls_model for one in older):
        require_whole_cache(folder.workspace)  # Otherwise its damage would be taken for a change of the requests.
    for one, result in zip(older, mapped(functools.partial(replayed, folder.workspace), older), strict=True):
        sorter.sort_replayed(one.folder, result)
    if folder.sealed and folder.has_whole_tables():
        sorter.note_missing_runs(folder)
    sorter.note_paid_runs_moved_earlier(folder.outdated_runs())
    return sorter.found


class _Sorter:
    def __init__(
        self, config: StudyConfig, design: SavedDesign | None, identities: dict[str, str], replays: Mapping[str, str]
    ) -> None:
        self.found = SavedRuns()
        self._config = config
        self._design = design
        self._identities = identities
        self._replays = replays
        self._with_events = (config.chosen_cells, set(config.seed_list)) if config.output.events else ({}, set())
        self._unpaid_cells = {
            name for name, cell in config.cells.items() if not any(map(is_paid, cell.config.providers.values()))
        }

    def sort(self, run: RunFolder) -> OlderRun | None:
        """Returns what to replay, if only that can tell."""
        if known := self._as_indexed(run):
            self.found.providers.update(known.traits.providers)
            self._keep(run, known)
            return None
        manifest, settings = run.readable_manifest(), self._settings(run.cell)
        self.found.providers.update(manifest.providers if manifest else ())
        self.found.any_paid |= was_paid_for(manifest, settings)
        if manifest and not manifest.is_of_this_release:
            self.found.made_by = manifest.made_by
        if manifest and (manifest.is_of_this_release or manifest.run_id in self._replays):
            identity = self._replays.get(manifest.run_id, manifest.identity)
            self._place(run, manifest, is_unedited=settings is not None and identity == self._identities[run.cell])
        elif manifest or (self._is_as_last_launched(run.cell) and not self._has_last_identity(run.cell)):
            return OlderRun(run, settings)
        else:
            self._place(run, None, is_unedited=self._has_last_identity(run.cell))
        return None

    def sort_replayed(self, run: RunFolder, result: Replayed) -> None:
        manifest, settings = run.readable_manifest(), self._settings(run.cell)
        self.found.older[run.cell, run.seed] = result
        is_same_code = not (manifest and settings) or manifest.own_code in (None, own_code_digest(settings))
        self._place(run, manifest, is_unedited=result is Replayed.IDENTICALLY and is_same_code)

    def note_missing_runs(self, folder: StudyFolder) -> None:
        """A sealed study may take no new run, so those of its table that have no folder count as damaged."""
        table, replaying = read_parquet(folder.path / "outcomes.parquet"), self.found.cells(Replayed.IDENTICALLY)
        for cell, seed in zip(table["cell"], table["seed"].tolist(), strict=True):
            comes_back = self._has_last_identity(cell) or (cell in replaying and self._is_as_last_launched(cell))
            if comes_back and not folder.run(cell, seed).path.exists():
                self.found.damaged[cell, seed] = "its folder is missing"

    def note_paid_runs_moved_earlier(self, moved: list[RunFolder]) -> None:
        cells = self._config.chosen_cells
        for run in moved:
            settings = cells[run.cell].config if run.cell in cells else None
            is_to_ask_again = settings and settings.calls_model and (run.cell, run.seed) not in self.found.current
            if is_to_ask_again and (before := paid_run(run.readable_manifest(), settings, in_place=False)):
                self.found.paid.setdefault((run.cell, run.seed), before)

    def _as_indexed(self, run: RunFolder) -> RunSummary | None:
        known = self.found.indexed.get((run.cell, run.seed))
        if not known or known.traits.was_paid_for or run.cell not in self._unpaid_cells:
            return None
        is_wanted = known.traits.identity == self._identities[run.cell] and self._has_all_it_needs(run, known)
        return known if is_wanted and known.signature == run.signature() else None

    def _has_all_it_needs(self, run: RunFolder, summary: RunSummary) -> bool:
        cells, seeds = self._with_events
        return summary.traits.has_events or not (run.cell in cells and run.seed in seeds)

    def _keep(self, run: RunFolder, summary: RunSummary) -> None:
        self.found.current[run.cell, run.seed] = summary
        if summary.traits.made_by:
            self.found.made_by = summary.traits.made_by
            self.found.older[run.cell, run.seed] = Replayed.IDENTICALLY
            self.found.replayed[summary.run_id] = self._identities[run.cell]

    def _place(self, run: RunFolder, manifest: Manifest | None, *, is_unedited: bool) -> None:
        key, summary = (run.cell, run.seed), RunSummary.read(run, self._identities[run.cell]) if is_unedited else None
        if summary and self._has_all_it_needs(run, summary):
            self._keep(run, summary)
            return
        if is_unedited and (damage := run.damage(manifest)):
            self.found.damaged[key] = damage
        else:
            self.found.outdated.append(run)
        if before := paid_run(manifest, settings := self._settings(run.cell), in_place=True):
            self.found.paid[run.cell if settings else None, run.seed] = before

    def _settings(self, cell: str) -> RunSettings | None:
        return self._config.cells[cell].config if cell in self._config.cells else None

    def _has_last_identity(self, cell: str) -> bool:
        """Whether this release made the study's last launch, and the cell has not been edited since."""
        saved = self._design.cells.get(cell) if self._design else None
        return saved is not None and saved.identity == self._identities.get(cell)

    def _is_as_last_launched(self, cell: str) -> bool:
        """Whether the cell has not been edited since the study's last launch, whichever release made that."""
        if not (self._design and (saved := self._design.cells.get(cell)) and (settings := self._settings(cell))):
            return False
        return self._design.code == code_among(self._config.inputs) and settings.may_replay(saved.settings)
