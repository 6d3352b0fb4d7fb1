"""The `marketsim` command."""

from marketsim.cli.commands import main

__all__ = ["main"]
