"""What a launch has to do: which saved runs are current, which are outdated, and which are still to be made."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.calls_to_buy import count_calls_to_buy
from marketsim.experiments.planning.identity import cell_identity, outcomes_version
from marketsim.experiments.planning.jobs import CallProfile, Job, PaidRun
from marketsim.experiments.planning.paid_runs import paid_run, refuse_other_providers
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.gateway import FirstAnswers
from marketsim.kind import ExpectedCalls, kind_of
from marketsim.store import FrozenPlan, Manifest, RunFolder, Study, StudyFolder, Workspace
from marketsim.user_folders import use_folders


@dataclass
class StudyWork:
    config: StudyConfig
    folder: StudyFolder
    identities: dict[str, str]
    current: dict[tuple[str, int], RunSummary] = field(default_factory=dict)  # The key is a cell and a seed.
    outdated: list[RunFolder] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    left_out: list[Job] = field(default_factory=list)  # These paid runs would be moved aside and not made again.

    @property
    def runs(self) -> int:
        return len(self.config.chosen_cells) * len(self.config.seed_list)

    @cached_property
    def expected_calls(self) -> dict[str, ExpectedCalls]:
        kind = kind_of(self.config.run)
        return {name: kind.expected_calls(cell.config) for name, cell in self.config.cells.items()}

    def frozen_plan(self) -> tuple[FrozenPlan, list[str]]:
        """The study's frozen plan as this launch would leave it, and the deviations that it would add."""
        before = self.folder.plan()
        if before is None or before.was_a_rehearsal_for(self.config):
            return FrozenPlan.of(self.config).noting_pilot(self.config, self.current), []
        after = before.noting(self.config).noting_pilot(self.config, self.current)
        return after, [deviation.change for deviation in after.deviations[len(before.deviations) :]]

    def complete_seeds(self) -> list[int]:
        cells = self.config.chosen_cells
        counts = Counter(seed for cell, seed in self.current if cell in cells)
        return sorted(seed for seed, count in counts.items() if count == len(cells))

    def stale_outcomes(self) -> list[tuple[str, int]]:
        """The current runs whose outcomes were computed under other definitions."""
        versions = {name: outcomes_version(cell.config) for name, cell in self.config.cells.items()}
        return [(cell, seed) for (cell, seed), run in self.current.items() if run.outcomes_version != versions[cell]]

    def pending_change(self) -> str | None:
        """What launching would do to the study, if anything."""
        if self.jobs or self.outdated:
            return f"add {len(self.jobs)} runs and move {len(self.outdated)} aside"
        if self.stale_outcomes():
            return "recompute its outcomes"
        parts: dict[str, Any] = {"hypotheses": True, "alpha": True, "cells": {"__all__": {"versus"}}}
        saved = Study(self.folder.workspace, self.folder.name).config
        same = self.config.model_dump(include=parts) == saved.model_dump(include=parts)
        return None if same else "change its hypotheses or its controls"


@dataclass
class Workload:
    workspace: Workspace
    studies: list[StudyWork]
    first_answers: FirstAnswers = field(default_factory=FirstAnswers)  # The unfinished runs have these already.

    @property
    def jobs(self) -> list[Job]:
        return [job for study in self.studies for job in study.jobs]

    @property
    def left_out(self) -> list[Job]:
        return [job for study in self.studies for job in study.left_out]


def plan_work(configs: list[StudyConfig], workspace: Workspace, only: set[tuple[str, int]] | None = None) -> Workload:
    """`only` narrows the runs further than the settings can, by cell and seed."""
    use_folders(folder for config in configs for folder in config.search_path)
    work = Workload(workspace, [_study_work(config, workspace, only) for config in configs])
    for number, job in enumerate([*work.jobs, *work.left_out]):
        job.number = number
    expected = {(one.config.study, cell): calls for one in work.studies for cell, calls in one.expected_calls.items()}
    work.first_answers = count_calls_to_buy(work.jobs, expected, workspace)
    count_calls_to_buy(work.left_out, expected, workspace)
    return work


def _study_work(config: StudyConfig, workspace: Workspace, only: set[tuple[str, int]] | None) -> StudyWork:
    identities = {name: cell_identity(cell.config) for name, cell in config.cells.items()}
    work = StudyWork(config, StudyFolder(workspace, config.study), identities)
    paid = _sort_saved_runs(work)
    profiles = {cell: CallProfile.of(calls) for cell, calls in work.expected_calls.items()}

    def job(cell: str, seed: int) -> Job:
        settings, before = config.cells[cell].config, paid.get((cell, seed)) or paid.get((None, seed))
        return Job(
            0, config.study, cell, seed, settings, identities[cell], config.output.events, profiles[cell], 0, before
        )

    cells = config.chosen_cells
    to_do = [(cell, seed) for seed in config.seed_list for cell in cells if (cell, seed) not in work.current]
    work.jobs = [job(*run) for run in to_do if only is None or run in only]
    redone = {(one.cell, one.seed) for one in work.jobs}
    work.left_out = [
        job(cell, seed) for (cell, seed), run in paid.items() if cell and run.in_place and (cell, seed) not in redone
    ]
    return work


def _sort_saved_runs(work: StudyWork) -> dict[tuple[str | None, int], PaidRun]:
    """Fills in the current and the outdated runs, and returns the paid ones among the latter, by cell and seed.

    The cell is None if the design no longer has it. Any new run on that seed may be the same one under another name.
    """
    config, paid, providers = work.config, dict[tuple[str | None, int], PaidRun](), set[str]()
    cells, seeds = config.chosen_cells, set(config.seed_list)
    for run in work.folder.runs():
        manifest, cell = run.whole_manifest(), config.cells.get(run.cell)
        providers.update(manifest.providers if manifest else ())
        wants_events = config.output.events and run.cell in cells and run.seed in seeds
        if manifest and _is_current(manifest, work.identities.get(run.cell), wants_events):
            work.current[run.cell, run.seed] = RunSummary.of(manifest)
            continue
        work.outdated.append(run)
        if before := paid_run(manifest, cell.config if cell else None, in_place=True):
            paid[run.cell if cell else None, run.seed] = before
    refuse_other_providers(config, providers)
    for run in work.folder.outdated_runs():
        is_to_ask_again = (
            (run.cell, run.seed) not in work.current and run.cell in cells and cells[run.cell].config.calls_model
        )
        if is_to_ask_again and (before := paid_run(run.whole_manifest(), cells[run.cell].config, in_place=False)):
            paid.setdefault((run.cell, run.seed), before)
    return paid


def _is_current(manifest: Manifest, identity: str | None, wants_events: bool) -> bool:
    return (
        identity is not None
        and manifest.identity == identity
        and (not wants_events or "events.parquet" in manifest.files)
    )
