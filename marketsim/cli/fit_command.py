"""The command that fits the market to real prices. It imports its work when it is called."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from marketsim.cli.data_commands import Column, DataFile, DateColumn, DateFormat, Decimal, End, Interval, Skip, Start
from marketsim.cli.options import AsJson


def fit(
    file: DataFile,
    name: Annotated[str, typer.Option(help="The baseline's name, as in baseline=NAME.", show_default=False)],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SETTING]...", help="ray.workers=N, ray.address=HOST:PORT or tracking.uri=URL."),
    ] = None,
    config_dir: Annotated[Path, typer.Option("--config-dir", "-cd", help="It gets baseline/NAME.yaml.")] = Path("conf"),
    trials: Annotated[int, typer.Option(min=1, max=1000, help="The most markets that the search tries in full.")] = 20,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="The runs of each trial.")] = 36,
    restart: Annotated[bool, typer.Option("--restart", help="Replace a different fit of this name.")] = False,
    as_json: AsJson = False,
    column: Column = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    decimal: Decimal = None,
    start: Start = None,
    end: End = None,
    interval: Interval = None,
    skip: Skip = None,
) -> None:
    """Fit the market to real prices, and save it as a baseline. Free; the same command resumes."""
    from marketsim.analysis.comparison import file_facts
    from marketsim.cli.fit_view import FitView, print_fit, print_json
    from marketsim.experiments import fitting

    facts = file_facts(
        file,
        column=column,
        date_column=date_column,
        date_format=date_format,
        decimal=decimal,
        start=start,
        end=end,
        interval=interval,
        skip=skip,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A scheduler's kill then ends Ray as Ctrl-C does.
    with FitView(quiet=as_json) as view:
        fitted = fitting.fit(
            facts,
            name,
            view,
            config_dir=config_dir,
            seeds=seeds,
            trials=trials,
            restart=restart,
            overrides=overrides or (),
        )
    if as_json:
        print_json(fitted)
    else:
        print_fit(fitted)
