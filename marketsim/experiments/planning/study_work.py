"""What a launch has to do to one study."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from marketsim.analysis.redefinitions import Redefinitions
from marketsim.config.providers import is_paid
from marketsim.config.saved_settings import as_saved
from marketsim.config.study import StudyConfig, StudySettings
from marketsim.experiments.planning.identity import outcomes_version
from marketsim.experiments.planning.jobs import Job, TwinWork
from marketsim.experiments.planning.plan_changes import plan_after
from marketsim.experiments.planning.run_summary import RunSummary
from marketsim.experiments.planning.saved_runs import SavedRuns
from marketsim.kind import ExpectedCalls, kind_of
from marketsim.store import FrozenPlan, SavedDesign, StudyFolder
from marketsim.store.twins import readable_twins


@dataclass
class StudyWork:
    config: StudyConfig
    folder: StudyFolder
    design: SavedDesign | None  # This is the one of the last launch.
    identities: dict[str, str]
    saved: SavedRuns
    redefined: Redefinitions
    jobs: list[Job] = field(default_factory=list)
    left_out: list[Job] = field(default_factory=list)  # These paid runs would be moved aside and not made again.
    unsolved: dict[str, str] = field(default_factory=dict)  # In a deterministic kind, why this launch's cells failed.
    may_recompute: bool = False  # Whether the user has agreed to replace what a paid study was stored with.

    @property
    def current(self) -> dict[tuple[str, int], RunSummary]:
        """The key is a cell and a seed."""
        return self.saved.current

    @property
    def runs(self) -> int:
        return len(self.config.chosen_cells) * len(self.config.seed_list)

    @cached_property
    def expected_calls(self) -> dict[str, ExpectedCalls]:
        kind = kind_of(self.config.run)
        return {name: kind.expected_calls(cell.config) for name, cell in self.config.cells.items()}

    @cached_property
    def is_paid(self) -> bool:
        """It may also have answers that were bought for runs which have not finished."""
        providers = (one for cell in self.config.cells.values() for one in cell.config.providers.values())
        return self.saved.any_paid or any(map(is_paid, providers))

    @property
    def stays_as_stored(self) -> bool:
        """Whether its design, plan and tables are left alone. Damaged runs are redone all the same."""
        return self.folder.sealed or (self._is_paid_and_older and not (self.pending_change or self.may_recompute))

    @cached_property
    def _is_paid_and_older(self) -> bool:
        return self.is_paid and not self.folder.readable_state().is_of_this_release

    def frozen_plan(self) -> tuple[FrozenPlan, list[str]]:
        """The study's frozen plan as this launch would leave it, and the deviations that it would add."""
        before = self.folder.plan()
        if before and self.stays_as_stored:
            return before, []
        after = plan_after(before, self.config, self.design, self.saved, self.redefined)
        return after, [one.change for one in after.deviations if not (before and one in before.deviations)]

    @cached_property
    def concerns_twins(self) -> bool:
        """Whether the design or the frozen plan is adjusted."""
        return self.config.adjust or bool((plan := self.folder.plan()) and plan.adjust)

    @cached_property
    def twin_work(self) -> TwinWork:
        return self._twin_work(self.frozen_plan()[0], self.runs_afterwards) if self.concerns_twins else TwinWork()

    def _twin_work(self, plan: FrozenPlan, runs: Collection[tuple[str, int]]) -> TwinWork:
        from marketsim.experiments.planning.twin_work import twin_work  # It loads SciPy.

        return twin_work(self.config, plan, readable_twins(self.folder.path, plan), runs)

    @property
    def runs_afterwards(self) -> list[tuple[str, int]]:
        """The cell and the seed of each run that the study has once this launch is complete."""
        return [*self.current, *((job.cell, job.seed) for job in self.jobs)]

    def complete_seeds(self) -> list[int]:
        cells = self.config.chosen_cells
        counts = Counter(seed for cell, seed in self.current if cell in cells)
        return sorted(seed for seed, count in counts.items() if count == len(cells))

    def stale_outcomes(self) -> list[tuple[str, int]]:
        """The current runs for which the user's own outcomes have been edited since."""
        versions = {name: outcomes_version(cell.config) for name, cell in self.config.cells.items()}
        return [key for key, run in self.current.items() if run.traits.outcomes_version != versions[key[0]]]

    @cached_property
    def pending_change(self) -> str | None:
        """What launching would do to the study's stored results, if anything. It is settled before the launch."""
        added = sum((job.cell, job.seed) not in self.saved.damaged for job in self.jobs)
        if added or self.saved.outdated or not self.design:
            return f"add {added} runs and move {len(self.saved.outdated)} aside"
        if self.saved.damaged and self.redefined:
            return "make its damaged runs again under other definitions"
        if self.stale_outcomes():
            return "recompute its outcomes"
        tests = self.config.model_dump(mode="json", include={"hypotheses", "alpha", "targets"})
        controls = [{name: cell.versus for name, cell in one.cells.items()} for one in (self.config, self.design)]
        stored = as_saved(
            StudySettings,
            {key: self.design.settings[key] for key in StudySettings.model_fields if key in self.design.settings},
        )
        if tests != stored.model_dump(mode="json", include=set(tests)) or controls[0] != controls[1]:
            return "change its hypotheses or its controls"
        has_plan = (self.folder.path / "plan.json").exists()
        if not (has_plan and self.folder.has_whole_tables() and self.folder.readable_state().stamp):
            return "write its tables again, since they are damaged or were not completed"
        plan = self.folder.plan() if self.concerns_twins else None
        if plan and self._twin_work(plan, self.current).is_due:
            return "make its twins again, since they are damaged or were not completed"
        return None
