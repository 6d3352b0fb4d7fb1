"""What a launch has to do, worked out from what is on disk. Planning changes nothing."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from marketsim.config.providers import is_paid, provider_names
from marketsim.config.run import RunConfig
from marketsim.config.study import Config
from marketsim.errors import InputError
from marketsim.experiments.planning.calls_to_buy import count_purchases
from marketsim.experiments.planning.identity import cell_identity
from marketsim.experiments.planning.jobs import Job, PaidRun
from marketsim.gateway.validity import FirstAnswers
from marketsim.store.frozen_plan import FrozenPlan
from marketsim.store.manifest import version_that_made
from marketsim.store.runs import RunFolder
from marketsim.store.studies import StudyFolder
from marketsim.store.workspace import Workspace

_FREE = {"mock", "library"}


class Saved(NamedTuple):
    """The little of a manifest that stays in memory."""

    run_id: str
    outcomes_version: str
    snapshots: tuple[tuple[str, str], ...]  # A model that was asked for, and a name that it answered under.
    rejected_types: tuple[tuple[str, str], ...]  # A type whose orders were nearly all rejected, and the reason.

    @classmethod
    def of(cls, manifest: dict[str, Any]) -> Self:
        snapshots = tuple((model, name) for model, names in manifest["snapshots"].items() for name in names)
        rejected = tuple(manifest.get("rejected_types", {}).items())
        return cls(manifest["run_id"], manifest["outcomes_version"], snapshots, rejected)

    @property
    def stamp(self) -> str:
        """Differs whenever the run's folder does."""
        return f"{self.run_id}/{self.outcomes_version}"


@dataclass
class StudyPlan:
    config: Config
    folder: StudyFolder
    identities: dict[str, str]
    current: dict[tuple[str, int], Saved] = field(default_factory=dict)  # By cell and seed.
    outdated: list[RunFolder] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    left_out: list[Job] = field(default_factory=list)  # Outdated paid runs that this launch would move and not redo.

    @property
    def runs(self) -> int:
        return len(self.config.chosen_cells) * len(self.config.seed_list)

    def frozen(self) -> tuple[FrozenPlan, list[str]]:
        """The study's plan as this launch would leave it, and the deviations that it would add."""
        before = self.folder.plan()
        if before is None or before.was_a_rehearsal_for(self.config):
            return FrozenPlan.of(self.config).noting_pilot(self.config, self.current), []
        after = before.noting(self.config).noting_pilot(self.config, self.current)
        return after, [deviation.change for deviation in after.deviations[len(before.deviations) :]]

    def complete_seeds(self) -> list[int]:
        cells = self.config.chosen_cells
        counts = Counter(seed for cell, seed in self.current if cell in cells)
        return sorted(seed for seed, count in counts.items() if count == len(cells))


@dataclass
class Plan:
    workspace: Workspace
    studies: list[StudyPlan]
    first_answers: FirstAnswers = field(default_factory=FirstAnswers)

    @property
    def jobs(self) -> list[Job]:
        return [job for study in self.studies for job in study.jobs]

    @property
    def left_out(self) -> list[Job]:
        return [job for study in self.studies for job in study.left_out]


def make_plan(configs: list[Config], workspace: Workspace, only: set[tuple[str, int]] | None = None) -> Plan:
    """`only` narrows the runs further than the settings can, by cell and seed."""
    plan = Plan(workspace, [_plan_study(config, workspace, only) for config in configs])
    for number, job in enumerate([*plan.jobs, *plan.left_out]):
        job.number = number
    plan.first_answers = count_purchases(plan.jobs, workspace)
    count_purchases(plan.left_out, workspace)
    return plan


def _plan_study(config: Config, workspace: Workspace, only: set[tuple[str, int]] | None) -> StudyPlan:
    folder = StudyFolder(workspace, config.study)
    plan = StudyPlan(config, folder, {name: cell_identity(cell.config) for name, cell in config.cells.items()})
    cells, seeds = config.chosen_cells, set(config.seed_list)
    providers = set(provider_names(one for cell in config.cells.values() for one in cell.config.providers.values()))
    paid: dict[tuple[str, int], PaidRun] = {}
    of_lost_cells: dict[int, PaidRun] = {}  # By seed. Any new run may be such a cell's, under another name.
    for run in folder.runs():
        manifest = run.whole_manifest()
        if (
            manifest
            and (foreign := set(manifest["providers"]) - providers)
            and (config.name or _FREE >= providers > set())
        ):
            _refuse_foreign(config, foreign)
        wants_events = config.output.events and run.cell in cells and run.seed in seeds
        if (
            manifest
            and manifest["identity"] == plan.identities.get(run.cell)
            and (not wants_events or "events.parquet" in manifest["files"])
        ):
            plan.current[run.cell, run.seed] = Saved.of(manifest)
        else:
            plan.outdated.append(run)
            before = PaidRun(True, version_that_made(manifest) if manifest else None)
            if run.cell in config.cells and _was_paid_for(manifest, config.cells[run.cell].config):
                paid[run.cell, run.seed] = before
            elif run.cell not in config.cells and manifest and _has_prices(manifest):
                of_lost_cells[run.seed] = before
    for run in folder.outdated_runs():
        if (run.cell, run.seed) not in plan.current and run.cell in cells and cells[run.cell].config.calls_model:
            manifest = run.whole_manifest()
            if _was_paid_for(manifest, cells[run.cell].config):
                paid.setdefault((run.cell, run.seed), PaidRun(False, version_that_made(manifest) if manifest else None))

    def job(cell: str, seed: int) -> Job:
        settings, identity, events = config.cells[cell].config, plan.identities[cell], config.output.events
        before = paid.get((cell, seed)) or of_lost_cells.get(seed)
        return Job(0, config.study, cell, seed, settings, identity, events, paid_before=before)

    plan.jobs = [
        job(name, seed)
        for seed in config.seed_list
        for name in cells
        if (name, seed) not in plan.current and (only is None or (name, seed) in only)
    ]
    redone = {(one.cell, one.seed) for one in plan.jobs}
    plan.left_out = [job(*run) for run, before in paid.items() if before.in_place and run not in redone]
    return plan


def _was_paid_for(manifest: dict[str, Any] | None, config: RunConfig) -> bool:
    """Where the manifest is damaged, or its prices were 0, it depends on whether the run would cost anything now."""
    costs_now = any(map(is_paid, config.providers.values()))
    if manifest is None:
        return costs_now
    return _has_prices(manifest) or (costs_now and bool(manifest["price_assumptions"]))


def _has_prices(manifest: dict[str, Any]) -> bool:
    return any(any(prices.values()) for prices in manifest["price_assumptions"].values())


def _refuse_foreign(config: Config, providers: set[str]) -> None:
    """A dry run must not move paid runs aside, even when the design file itself was switched to a free provider."""
    if config.name or providers - _FREE:
        raise InputError(
            f"the study {config.study} holds runs from provider={min(providers)}, which this launch does not use; "
            "give it another name="
        )
