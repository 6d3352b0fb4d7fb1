"""The commands and their arguments. Each imports its work when it is called, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from marketsim.cli import data_commands
from marketsim.errors import InputError

BAD_INPUT = 2
UNFINISHED = 3

app = typer.Typer(
    help="Experiments on what happens to a market when a share of its traders are LLM agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They print local variables, and one of those may be a key.
    context_settings={"help_option_names": ["-h", "--help"]},
)

Overrides = Annotated[
    list[str] | None,
    typer.Argument(help="+design=NAME, then settings such as seeds=2 or provider=mock.", show_default=False),
]
Multirun = Annotated[bool, typer.Option("--multirun", "-m", help="Sweep over values such as market.ticks=300,600.")]
ConfigDir = Annotated[
    Path | None, typer.Option(help="A folder with your own design/, baseline/, provider/ or prompt/.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@app.command()
def run(
    overrides: Overrides = None,
    multirun: Multirun = False,
    config_dir: ConfigDir = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Pay again for outdated runs without asking.")] = False,
) -> None:
    """Run a design's cells and seeds. Finished runs are skipped, so the same command resumes."""
    from marketsim.cli.launch_view import LaunchView
    from marketsim.experiments.designs import load_studies
    from marketsim.experiments.launch import launch
    from marketsim.store.workspace import Workspace

    studies = load_studies(overrides or [], config_dir, multirun)
    with LaunchView(assume_yes=yes) as view:
        summary = launch(studies, Workspace.find(), view)
    view.summarise(summary)
    raise typer.Exit(UNFINISHED if summary.unfinished else 0)


@app.command()
def budget(
    overrides: Overrides = None, multirun: Multirun = False, config_dir: ConfigDir = None, as_json: AsJson = False
) -> None:
    """Say what `run` would do and cost with the same arguments. Needs no key and spends nothing."""
    from marketsim.cli.budget_view import show_budget
    from marketsim.experiments.designs import load_studies
    from marketsim.experiments.estimate import estimate
    from marketsim.experiments.plan import make_plan
    from marketsim.store.workspace import Workspace

    show_budget(estimate(make_plan(load_studies(overrides or [], config_dir, multirun), Workspace.find())), as_json)


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000) -> None:
    """Serve the MLflow UI on this folder's runs, on loopback only."""
    from marketsim.experiments.mlflow_ui import serve
    from marketsim.store.workspace import Workspace

    serve(Workspace.find(), port)


app.command()(data_commands.compare)
app.command()(data_commands.lobster)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="marketsim")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
