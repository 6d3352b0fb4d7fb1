"""Refuses a launch that would take over the folder of a study which it does not continue."""

from marketsim.config.providers import provider_names
from marketsim.config.study import StudyConfig
from marketsim.errors import InputError
from marketsim.experiments.planning.saved_runs import SavedRuns
from marketsim.messages.deferred import FREE_PROVIDERS
from marketsim.store import SavedDesign, Workspace


def refuse_other_case(config: StudyConfig, workspace: Workspace) -> None:
    names = {path.name for path in workspace.runs.glob("*")}
    if config.study not in names and (alike := [name for name in names if name.casefold() == config.study.casefold()]):
        raise InputError(
            f"there is a study {alike[0]}, and on many disks {config.study} would be the same folder; "
            f"write name={alike[0]} to continue it, or give another name="
        )


def refuse_other_design(config: StudyConfig, design: SavedDesign | None, saved: SavedRuns) -> None:
    """A design file that has only been renamed is the same design."""
    if not (design and saved.any_paid and design.design != config.design):
        return
    if saved.outdated or design.cells.keys() != config.cells.keys():
        source = f"{design.design}.yaml" if design.design else "the defaults"
        raise InputError(
            f"the study {config.study} holds runs that were paid for, from {source}; give this one another name="
        )


def refuse_other_providers(config: StudyConfig, saved_providers: set[str]) -> None:
    """A dry run must not move a model's runs aside, even when the design file itself was switched to the mock."""
    used = set(provider_names(one for cell in config.cells.values() for one in cell.config.providers.values()))
    others, is_dry_run = saved_providers - used, bool(used) and used.issubset(FREE_PROVIDERS)
    if others and (config.name or (is_dry_run and others.difference(FREE_PROVIDERS))):
        raise InputError(
            f"the study {config.study} holds runs from provider={min(others)}, which this launch does not use; "
            "give it another name="
        )
