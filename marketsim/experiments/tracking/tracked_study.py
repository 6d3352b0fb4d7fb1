"""Keeps one study's entries in step with its folder, in any kind of index."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from marketsim.config.saved_settings import as_saved
from marketsim.experiments.planning.run_summary import CurrentRuns, RunSummary
from marketsim.experiments.tracking.description import report_link, updated_description
from marketsim.experiments.tracking.index import NOTE, RECORD, Entry, Index, Indexed, Record, Steps, now_ms
from marketsim.experiments.tracking.run_entry import run_entry, stepped_key
from marketsim.experiments.tracking.steps import run_steps
from marketsim.experiments.tracking.summary import REPORT_KEY, STUDY_FILES, outcome_columns, summary_entries
from marketsim.experiments.tracking.typed import manifest_id, with_typed
from marketsim.experiments.tracking.values import ROW_TYPE, as_metrics, treatments
from marketsim.experiments.tracking.views import view_tags
from marketsim.hashing import digest, file_sha256
from marketsim.kind import Kind
from marketsim.store.runs import RunFolder
from marketsim.store.studies import Study
from marketsim.store.study_folder import StudyFolder

Labels = Mapping[str, Mapping[str, Any]]
"""By cell."""

MOST_ENTRIES = 1000
"""Once a study has so many, a run without frames gets no entry of its own. The summary still covers all runs."""


class TrackedStudy:
    """An entry that no longer holds is hidden, never removed, and its successor takes over what was typed on it."""

    def __init__(
        self, index: Index, folder: StudyFolder, kind: Kind, labels: Labels, stamps: set[str], *, shared: bool
    ) -> None:
        """Hides the runs that are not among `stamps`. In a shared index, one that was never here is a colleague's."""
        self._index = index
        self._folder = folder
        self._kind = kind
        self._cells = treatments(labels)
        self._runs: dict[str, Indexed] = {}  # The visible ones, by stamp.
        self._summary: list[Indexed] = []
        self._settings: dict[str, dict[str, Any]] = {}  # By cell.
        self._hidden: defaultdict[str, list[Indexed]] = defaultdict(list)  # By key.
        entries = index.entries()
        if shared:
            shelved = (manifest.run_id for run in folder.outdated_runs() if (manifest := run.readable_manifest()))
            ours = {None, *map(manifest_id, stamps), *shelved}
            entries = [one for one in entries if manifest_id(one.stamp) in ours]
        stale = []
        for one in entries:
            if not one.visible:
                self._hidden[one.key].append(one)
            elif not one.stamp:
                self._summary.append(one)
            elif one.stamp in stamps and one.whole and one.is_of_this_format:
                self._runs[one.stamp] = one
            else:
                stale.append(one)
        if stale:  # If the launch is cut off, no mean must remain that rests on them.
            self._hide([*stale, *self._summary])
            self._summary = []

    def log(self, run: RunFolder, saved: RunSummary, steps: Steps | None) -> bool:
        """Returns whether it had to be added. Without `steps`, they are read from the run's files."""
        if known := self._runs.get(saved.stamp):
            if self._relabel(known, saved.stamp, run.cell):
                return False
        elif not saved.traits.has_frames and len(self._runs) >= MOST_ENTRIES:
            return False
        self._add_run(run, saved, steps, {})
        return True

    def conclude(self, study: Study, current: CurrentRuns) -> None:
        """Adds what the study's own files hold."""
        if not current:
            return
        self._add_paired_outcomes(study, current)
        files = [file_sha256(study.path / name) for name in STUDY_FILES if (study.path / name).exists()]
        content = digest([files, [cell.digest for cell in self._cells.values()]])[:16]
        standing = [one for one in self._summary if one.whole and one.is_of_this_format]
        if {one.record and one.record.content for one in standing} != {f"{content}/{len(standing)}"}:
            self._summarise(study, content, self._folder.run(*min(current)))

    def _relabel(self, known: Indexed, stamp: str, cell: str) -> bool:
        """Gives a run the labels that other cells have brought since. Returns False if one of its own has changed."""
        assert known.record
        treatment = self._cells[cell]
        if known.record.content == treatment.digest:
            return True
        present = self._index.params(known.run_id)
        if any(present.get(key, value) != value for key, value in treatment.params.items()):
            return False
        record = known.record.model_copy(update={"content": treatment.digest})
        params = {key: value for key, value in treatment.params.items() if key not in present}
        metrics = {key: value for key, value in treatment.metrics.items() if key in params}
        self._index.extend(known.run_id, params, metrics, {RECORD: record.model_dump_json()})
        self._runs[stamp] = known._replace(record=record)
        return True

    def _add_run(self, run: RunFolder, saved: RunSummary, steps: Steps | None, paired: Mapping[str, float]) -> None:
        if known := self._runs.get(stamp := saved.stamp):
            self._hide([known])
        treatment = self._cells[run.cell]
        entry = run_entry(run, stamp, treatment, self._saved_steps(run) if steps is None else steps, paired)
        self._runs[stamp] = self._add(entry, treatment.digest, stamp)

    def _saved_steps(self, run: RunFolder) -> Steps:
        """A run without frames has none."""
        if run.manifest().frame_digests:
            return {}
        if run.cell not in self._settings:
            self._settings[run.cell] = run.settings()
        return run_steps(self._kind, self._settings[run.cell], run.frame)

    def _add_paired_outcomes(self, study: Study, current: CurrentRuns) -> None:
        """These need two runs, so they are not in a run's own file, and they change with the control."""
        if not (names := [name for name in self._kind.paired_outcomes if name in study.outcomes]):
            return
        logged = {name: self._index.metric(name) for name in names}
        for cell, seed, *values in study.outcomes[["cell", "seed", *names]].itertuples(index=False):
            if not (saved := current.get((cell, seed))) or saved.stamp not in self._runs:
                continue
            run_id, paired = self._runs[saved.stamp].run_id, as_metrics(dict(zip(names, values, strict=True)))
            present = {name: logged[name][run_id] for name in names if run_id in logged[name]}
            if present and present != paired:
                self._add_run(self._folder.run(cell, seed), saved, None, paired)
            elif present != paired:
                self._index.extend(run_id, {}, paired, {})

    def _summarise(self, study: Study, content: str, example: RunFolder) -> None:
        """The table shows the newest entry first, and an entry's time is fixed, so all of the summary is made anew."""
        entries = summary_entries(study, self._cells)
        self._hide(self._summary)
        self._summary, now, content = [], now_ms(), f"{content}/{len(entries)}"
        for place, entry in enumerate(reversed(entries)):
            if entry.key == REPORT_KEY:  # It is the last, so a summary that is whole has its views.
                self._save_views(study, entries, example)
            self._summary.append(self._add(replace(entry, start_ms=now + place, end_ms=now + place), content, None))
        link = report_link(self._index.experiment_id, self._summary[-1].run_id)
        self._index.tag_experiment({NOTE: updated_description(self._index.experiment_tags().get(NOTE), link)})

    def _save_views(self, study: Study, entries: list[Entry], example: RunFolder) -> None:
        kind, outcomes = self._kind, outcome_columns(study)
        tested = [entry.params["outcome"] for entry in entries if entry.params[ROW_TYPE] == "hypothesis"]
        settings = as_saved(kind.settings, example.settings())
        wanted = dict.fromkeys([*tested, *settings.outcomes, *kind.headline_outcomes(settings)])
        shown = [name for name in wanted if name in outcomes and study.outcomes[name].count()]
        stepped = [stepped_key(name, set(study.outcomes.columns)) for name in self._saved_steps(example)]
        self._index.tag_experiment(view_tags(entries, self._cells, shown, stepped))

    def _add(self, entry: Entry, content: str, stamp: str | None) -> Indexed:
        earlier = self._hidden.get(entry.key, [])
        logged_ms = max([now_ms(), *(one.logged_ms + 1 for one in earlier)])  # Clocks differ between machines.
        record = Record(key=entry.key, name=entry.name, content=content, logged_ms=logged_ms)
        entry = with_typed(entry, earlier, self._index) if earlier else entry
        run_id = self._index.add(replace(entry, tags={**entry.tags, RECORD: record.model_dump_json()}))
        return Indexed(run_id, entry.key, stamp, record, logged_ms)

    def _hide(self, entries: list[Indexed]) -> None:
        """MLflow lets nobody type on a hidden entry, so nothing can be added after its tags have been read."""
        self._index.hide([one.run_id for one in entries])
        for one in entries:
            self._hidden[one.key].append(one)
