"""The arguments that several commands share, and the exit statuses."""

from pathlib import Path
from typing import Annotated

import typer

DIFFERS = 1
BAD_INPUT = 2
UNFINISHED = 3

Overrides = Annotated[
    list[str] | None,
    typer.Argument(help="+design=NAME, then settings such as seeds=2 or provider=mock.", show_default=False),
]
Multirun = Annotated[bool, typer.Option("--multirun", "-m", help="Sweep over values such as market.ticks=300,600.")]
ConfigDir = Annotated[
    Path | None,
    typer.Option("--config-dir", "-cd", help="A folder with your own design/, baseline/, provider/ or prompt/."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The name of a folder in results/runs/.")]
