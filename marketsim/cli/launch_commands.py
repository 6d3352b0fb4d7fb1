"""The commands that take a design."""

from typing import Annotated

import typer

from marketsim.cli.options import UNFINISHED, AsJson, ConfigDir, Multirun, Overrides
from marketsim.errors import InputError, nearest


def run(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Replace outdated paid runs without asking.")] = False,
) -> None:
    """Run a design's cells and seeds. Finished runs are skipped, so the same command resumes."""
    from marketsim.cli.launch_view import LaunchView
    from marketsim.cli.summary_view import show_summary
    from marketsim.experiments.design.loading import load_studies
    from marketsim.experiments.launch.launcher import launch
    from marketsim.store.workspace import Workspace

    studies = load_studies(overrides or [], config_dir, multirun)
    with LaunchView(assume_yes=yes) as view:
        summary = launch(studies, Workspace.find(), view)
    show_summary(summary)
    raise typer.Exit(UNFINISHED if summary.unfinished else 0)


def budget(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    pilot: Annotated[str | None, typer.Option(help="A study of six seeds or more to take the spread from.")] = None,
    effect: Annotated[
        list[str] | None, typer.Option(metavar="HYPOTHESIS=SIZE", help="Say what detecting this would take.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say what `run` would do and cost, and what the design can detect. Needs no key and spends nothing."""
    from marketsim.cli.budget_view import show_budget
    from marketsim.experiments.design.loading import load_studies
    from marketsim.experiments.planning.cost import estimate
    from marketsim.experiments.planning.design_check import design_check
    from marketsim.experiments.planning.notices import notices
    from marketsim.experiments.planning.workload import make_plan
    from marketsim.store.workspace import Workspace

    studies, workspace = load_studies(overrides or [], config_dir, multirun), Workspace.find()
    plan = make_plan(studies, workspace)
    checks = [check for study in studies if (check := design_check(study, workspace, pilot, effect or []))]
    show_budget(estimate(plan), checks, list(notices(plan)), as_json)


def show(
    group: Annotated[str, typer.Argument(help="design, baseline, provider or prompt.")],
    name: Annotated[str | None, typer.Argument(help="Left out, the group's files are listed.")] = None,
) -> None:
    """Print one of the configuration files that ship with marketsim, to read or to copy."""
    from marketsim.experiments.design.conf_files import GROUPS, ConfFiles

    files = ConfFiles(None)
    if group not in ("design", *GROUPS):
        raise InputError(f"there is no group {group}; {nearest(group, ('design', *GROUPS))}")
    if name:
        print(files.check(group, name).read_text("utf-8"), end="")
        return
    for path in sorted((files.shipped / group).glob("*.yaml")):
        print(f"{path.stem:24}{path.read_text('utf-8').partition(chr(10))[0].removeprefix('# ')}")
