"""How a launch would leave its study's frozen plan."""

from importlib import metadata

from marketsim.analysis.redefinitions import Redefinitions
from marketsim.config.saved_settings import as_saved
from marketsim.config.study import StudyConfig
from marketsim.experiments.planning.older_runs import Replayed
from marketsim.experiments.planning.saved_runs import SavedRuns
from marketsim.store import FrozenPlan, SavedDesign


def plan_after(
    before: FrozenPlan | None,
    config: StudyConfig,
    design: SavedDesign | None,
    saved: SavedRuns,
    redefined: Redefinitions,
) -> FrozenPlan:
    """`design` is the one of the study's last launch."""
    has_results = bool(saved.current or saved.outdated or saved.damaged or saved.paid)
    if before is None or before.was_a_rehearsal_for(config):
        plan = FrozenPlan.of(config)
        if before is None and has_results:
            if not (design and design.settings.get("adjust")):  # Its results have been seen without adjustment.
                plan = plan.adjusted_as(config.model_copy(update={"adjust": False}))
            plan = plan.with_deviation("The first plan was lost, and this one was frozen after runs had finished.")
    else:
        if before.adjustment_change(config) and not (has_results or before.deviations):
            before = before.adjusted_as(config)
        plan = _with_replayed_settings(before, config, design, saved) if design else before
        plan = _with_superseded_results(plan.noting(config), config, saved, redefined)
    return plan.noting_pilot(config, saved.current)


def _with_replayed_settings(plan: FrozenPlan, config: StudyConfig, design: SavedDesign, saved: SavedRuns) -> FrozenPlan:
    """A cell whose planned runs have all replayed is still the planned one, whatever settings a release has added."""
    same = dict(plan.replayed_as)
    replaying = (
        saved.cells(Replayed.IDENTICALLY) - saved.cells(Replayed.UNDER_OLD_SETTINGS) - saved.cells(Replayed.DIFFERENTLY)
    )
    for cell in sorted(replaying & plan.cells.keys() & design.cells.keys()):
        now = config.cells[cell].config
        last_launched = as_saved(type(now), design.cells[cell].settings)
        if plan.has_settings(cell, last_launched) and not plan.has_settings(cell, now):
            same[cell] = now.result_settings()
    return plan.model_copy(update={"replayed_as": same})


def _with_superseded_results(
    plan: FrozenPlan, config: StudyConfig, saved: SavedRuns, redefined: Redefinitions
) -> FrozenPlan:
    installed = f"marketsim {metadata.version('marketsim')}"
    for cell in sorted(saved.cells(Replayed.DIFFERENTLY)):
        plan = plan.with_deviation(
            f"The runs of the cell {cell} are made again by {installed}, which does not reproduce the earlier ones.",
            (name for name in plan.hypotheses if cell in plan.cells_of(name, config)),
            f"the runs of {cell} were made again by another release",
        )
    if redefined:
        plan = plan.with_deviation(
            f"The results are recomputed by {installed}, which has redefined {redefined}.",
            (
                name
                for name, one in plan.hypotheses.items()
                if redefined.is_uncertain or one.outcome in redefined.outcomes or name in redefined.hypotheses
            ),
            "it was recomputed under another release's definitions",
        )
    return plan
