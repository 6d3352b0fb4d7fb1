"""The commands that take a design."""

import functools
from typing import Annotated

import typer

from marketsim.cli.hydra_options import Cfg, Info, Package, Resolve
from marketsim.cli.options import UNFINISHED, AsJson, ConfigDir, Multirun, Overrides
from marketsim.errors import InputError, nearest


def run(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Replace a paid study's outdated runs or figures without asking.")
    ] = False,
    cfg: Cfg = None,
    resolve: Resolve = False,
    package: Package = None,
    info: Info = None,
) -> None:
    """Run a design's cells and seeds. Finished runs are skipped, so the same command resumes."""
    from marketsim.experiments.design import composed_yaml, load_studies, print_info

    if cfg is None and (resolve or package is not None):
        raise InputError("--resolve and --package go with --cfg job")
    if cfg not in (None, "job", "all"):
        raise InputError(f"--cfg is {cfg}; write --cfg job, since Hydra's own settings have no effect on a launch")
    if info is not None:
        print_info(info, overrides or [], config_dir, multirun=multirun)
    if cfg:
        print(composed_yaml(overrides or [], config_dir, multirun=multirun, resolve=resolve, package=package), end="")
    if cfg or info is not None:
        return

    from marketsim.cli.launch_view import LaunchView
    from marketsim.cli.summary_view import show_summary
    from marketsim.experiments.launch import launch
    from marketsim.store import Workspace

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
    from marketsim.experiments.design import load_studies
    from marketsim.experiments.planning import estimate, notices, plan_work
    from marketsim.experiments.planning.design_check import design_check
    from marketsim.store import Workspace

    studies, workspace = load_studies(overrides or [], config_dir, multirun), Workspace.find()
    work = plan_work(studies, workspace)
    say = functools.partial(typer.echo, err=True)  # Standard output may be JSON.
    checks = [check for study in studies if (check := design_check(study, workspace, pilot, effect or [], say))]
    show_budget(estimate(work), checks, list(notices(work)), as_json)


def show(
    group: Annotated[str, typer.Argument(help="design, baseline, provider or prompt.")],
    name: Annotated[str | None, typer.Argument(help="Left out, the group's files are listed.")] = None,
) -> None:
    """Print one of the configuration files that ship with marketsim, to read or to copy."""
    from marketsim.experiments.design import GROUPS, ConfFiles

    files = ConfFiles(None)
    if group not in ("design", *GROUPS):
        raise InputError(f"there is no group {group}; {nearest(group, ('design', *GROUPS))}")
    if name:
        print(files.check(group, name).read_text("utf-8"), end="")
        return
    for path in files.options(group):
        print(f"{path.stem:24}{path.read_text('utf-8').partition(chr(10))[0].removeprefix('# ')}")
