"""The commands that work on saved studies."""

from pathlib import Path
from typing import Annotated

import typer

from marketsim.cli.options import DIFFERS, UNFINISHED, StudyName
from marketsim.errors import InputError


def report(
    study: StudyName,
    human: Annotated[
        Path | None, typer.Option(help="A CSV table of human markets (label, rad, rd) to show beside a laboratory's.")
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Also write the figures as PDF, and the tables as LaTeX and CSV.")
    ] = False,
) -> None:
    """Write a study's report.html again."""
    from marketsim.analysis.report import write_figures, write_report, write_tables
    from marketsim.cli.output import console, short
    from marketsim.store.studies import Study
    from marketsim.store.workspace import Workspace

    saved = Study(Workspace.find(), study)
    saved.folder.workspace.require_writable()
    console.print(f"Report: {short(write_report(saved, human))}")
    if paper:
        console.print(f"Figures: {short(write_figures(saved, human))}")
        console.print(f"Tables: {short(write_tables(saved, human))}")


def verify(study: StudyName) -> None:
    """Check every run's files, run it again without any paid call, and rebuild its accounts from its events."""
    from rich.progress import track as with_progress

    from marketsim.cli.output import console, count
    from marketsim.experiments import replication
    from marketsim.store.studies import Study
    from marketsim.store.workspace import Workspace

    saved = Study(Workspace.find(), study)
    if not (runs := len(saved.folder.runs())):
        raise InputError(f"{study} has no runs to verify")
    console.print(f"Simulating the {count(runs, 'run')} of {study} again, and then any free twins.")
    differences, unreproduced = 0, []
    checked = with_progress(
        replication.verify(saved), "", runs + 2, console=console, transient=True, disable=not console.is_terminal
    )
    for check in checked:
        if check.difference and check.made_by:
            unreproduced.append(check)
        elif check.difference:
            differences += 1
            console.print(f"{study}/{check.name}: {check.difference}")
    if differences:
        console.print(f"{study}: {count(differences, 'difference')} in {count(runs, 'run')}.")
        raise typer.Exit(DIFFERS)
    if unreproduced:
        name, difference, made_by = unreproduced[0]
        raise InputError(
            f"all {count(runs, 'run')} of {study} match their digests, but this marketsim does not reproduce {name} "
            f"({difference}); to verify the study, install {made_by}"
        )
    checks = (
        "their digests, a new simulation and the replayer"
        if saved.kind.has_event_log
        else "their digests and a new simulation"
    )
    console.print(f"{study}: all {count(runs, 'run')} match {checks}.")


def export(
    study: StudyName,
    out: Annotated[Path | None, typer.Option(help="A .zip file or a folder; results/exports/ if left out.")] = None,
    trades: Annotated[bool, typer.Option("--trades", help="Add every trade as CSV, which can be large.")] = False,
) -> None:
    """Write a study's replication package, with its data as CSV, and seal the study."""
    from marketsim.cli.output import console, count, short
    from marketsim.experiments.replication import export
    from marketsim.store.studies import Study
    from marketsim.store.workspace import Workspace

    saved = Study(Workspace.find(), study)
    console.print(f"Replaying the runs of {study} to write their data. This takes about as long as verify.")
    with console.status(""):  # It shows only on a terminal.
        package = export(saved, out, on_request=trades)
    for note in package.notes:
        console.print(note)
    console.print(f"{short(package.path)}: {count(package.runs, 'run')} and {count(package.answers, 'cached answer')}.")
    console.print(f"{study} is now sealed: no launch moves or changes it. The package's README.md rebuilds it.")


def rebuild(package: Annotated[Path, typer.Argument(help="The folder of an unpacked replication package.")]) -> None:
    """Simulate a replication package again, with no key, and compare its outcomes and effects."""
    from marketsim.cli.launch_view import LaunchView
    from marketsim.cli.output import console
    from marketsim.cli.summary_view import show_summary
    from marketsim.experiments.replication import UnpackedPackage

    unpacked = UnpackedPackage(package)
    if not (differences := list(unpacked.damage())):
        with LaunchView(assume_yes=False) as view:
            summary = unpacked.rebuild(view)
        show_summary(summary, elsewhere=None if package.resolve() == Path.cwd() else package)
        differences = list(summary.unfinished.values()) or list(unpacked.differences(summary.studies[0]))
        if differences and (made_by := unpacked.other_release()):
            raise InputError(
                f"the package matches its checksums, but this marketsim does not reproduce it ({differences[0]}); "
                f"follow its README.md, which installs {made_by}"
            )
        if summary.unfinished:
            raise typer.Exit(UNFINISHED)
    console.print("\n".join(differences) or "\nThe rebuilt outcomes and effects are those of the package.")
    raise typer.Exit(DIFFERS if differences else 0)


def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000) -> None:
    """Serve the MLflow UI on this folder's runs, on loopback only."""
    from marketsim.experiments.tracking.ui import serve
    from marketsim.store.workspace import Workspace

    serve(Workspace.find(), port)


def track(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDY]... [tracking.uri=URL]", help="By default all studies, to mlruns/."),
    ] = None,
) -> None:
    """Bring the MLflow index in step with results/, also after the folder has moved."""
    from marketsim.cli.output import console, count
    from marketsim.config.error_messages import validated
    from marketsim.config.study import Tracking
    from marketsim.experiments import tracking
    from marketsim.store.studies import Study, study_names
    from marketsim.store.workspace import Workspace

    workspace, prefix = Workspace.find(), "tracking.uri="
    uri = next((word.removeprefix(prefix) for word in arguments or [] if word.startswith(prefix)), None)
    settings = validated(Tracking, {"uri": uri}, lambda _: "command line", "tracking")
    names = [word for word in arguments or [] if not word.startswith(prefix)] or study_names(workspace)
    if not (studies := [Study(workspace, name) for name in names]):
        raise InputError(f"there are no studies in {workspace.runs}")
    tracker = tracking.Tracker(workspace, settings.uri)
    runs = sum(tracking.track(study, tracker) for study in studies)
    tracker.close()
    if tracker.failure:
        console.print(f"MLflow failed ({tracker.failure}).")
        console.print("The runs are kept, and the same command resumes once the cause is gone.")
        raise typer.Exit(UNFINISHED)
    if damaged := sum(len(study.folder.runs()) for study in studies) - runs:
        console.print(f"Left out: {count(damaged, 'damaged run')}, which the study's next launch makes again.")
    console.print(f"MLflow has all {count(runs, 'run')} of {', '.join(names)}; {tracker.logged:,} were added now.")
