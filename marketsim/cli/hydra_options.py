"""The options that Hydra's users expect of a command which takes a design."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

_PANEL = "Show the configuration, and run nothing"
Cfg = Annotated[
    str | None, typer.Option("--cfg", "-c", metavar="job", help="Print the composed settings.", rich_help_panel=_PANEL)
]
Resolve = Annotated[bool, typer.Option("--resolve", help="With --cfg, resolve ${...}.", rich_help_panel=_PANEL)]
Package = Annotated[
    str | None,
    typer.Option("--package", "-p", help="With --cfg, only this part, such as provider.", rich_help_panel=_PANEL),
]
Info = Annotated[
    str | None,
    typer.Option(
        "--info", "-i", metavar="TOPIC", rich_help_panel=_PANEL,
        help="Print all (if left out), config, defaults, defaults-tree, plugins or searchpath.",
    ),
]  # fmt: skip


class DesignCommand(TyperCommand):
    """Its help lists the designs and the other groups, and its `--info` needs no topic."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = []
        for word, following in zip(args, [*args[1:], "-"], strict=False):
            has_no_topic = word in ("--info", "-i") and (following.startswith(("-", "~")) or "=" in following)
            words.append("--info=all" if has_no_topic else word)
            # The help is printed before any other option has been read.
            if word in ("--config-dir", "-cd") or word.startswith("--config-dir="):
                ctx.meta["config_dir"] = Path(word.partition("=")[2] or following)
        return super().parse_args(ctx, words)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from marketsim.experiments.design import GROUPS, ConfFiles

        super().format_help(ctx, formatter)
        files = ConfFiles(ctx.meta.get("config_dir"))
        with formatter.section("Choose one of each; `marketsim show GROUP NAME` prints it"):
            choices = {"+design": "design", **{group: group for group in GROUPS}}
            formatter.write_dl(
                [(f"{key}=", ", ".join(path.stem for path in files.options(group))) for key, group in choices.items()]
            )
