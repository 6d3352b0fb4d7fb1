"""The `marketsim` command. Each of its commands imports its work when it is called, so that `--help` is quick."""

import errno
import sys

import typer

from marketsim.cli import cache_commands, coding_commands, data_commands, lab_commands, launch_commands, study_commands
from marketsim.cli.fit_command import fit
from marketsim.cli.hydra_options import DesignCommand
from marketsim.cli.options import BAD_INPUT, UNFINISHED
from marketsim.cli.view_command import view
from marketsim.errors import InputError, UnfinishedError, described
from marketsim.safe_text import printable

# A file or folder that cannot be used is bad input. Any other fault of the machine, such as a full disk, may pass.
_OF_THE_PATH = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST}

app = typer.Typer(
    help="Experiments on what happens to a market when a share of its traders are LLM agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They print local variables, and one of those may be a key.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for design_command in (launch_commands.run, launch_commands.budget):
    app.command(cls=DesignCommand)(design_command)
for command in (
    launch_commands.show,
    study_commands.report,
    study_commands.verify,
    study_commands.export,
    study_commands.rebuild,
    view,
    study_commands.ui,
    study_commands.track,
    lab_commands.probe,
    coding_commands.code,
    data_commands.compare,
    fit,
    data_commands.lobster,
):
    app.command()(command)
app.add_typer(cache_commands.app, name="cache")
app.add_typer(lab_commands.library, name="library")


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="marketsim")
    except (InputError, UnfinishedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else UNFINISHED)
    except OSError as error:
        print(f"error: {printable(described(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT if error.errno in _OF_THE_PATH else UNFINISHED)
