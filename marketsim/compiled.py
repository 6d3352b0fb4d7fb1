"""Chooses between the compiled core and its source files.

The compiled library's name holds a digest of the sources it was built from, so a build that is
older than an edit is never loaded. `setup.py` runs this file too: it imports only the standard library.
"""

import hashlib
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from pathlib import Path

PACKAGE = Path(__file__).parent
PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.lock", "README.md")
"""With the packages, all that it takes to build marketsim. A wheel carries them for `marketsim export`."""

SOURCES = (
    "streams.py",
    "exchange/accounts.py",
    "exchange/auction.py",
    "exchange/audit.py",
    "exchange/book.py",
    "exchange/engine.py",
    "exchange/events.py",
    "exchange/ledger.py",
    "exchange/margin.py",
    "exchange/orders.py",
    "exchange/timetable.py",
    "exchange/venue.py",
    "economy/news.py",
    "economy/signals.py",
    "economy/value.py",
    "traders/compiled_base.py",
    "traders/intents.py",
    "traders/inventory.py",
    "traders/observation.py",
    "simulation/floor.py",
    "simulation/opening.py",
    "simulation/slots.py",
    "simulation/standings.py",
    "simulation/reports.py",
    "simulation/rounds.py",
    "llm/blotter.py",
    "llm/decision.py",
    "llm/features.py",
    "llm/mock.py",
    "llm/order_feasibility.py",
    "llm/original_rule.py",
    "llm/rules.py",
    "llm/tape.py",
    "llm/trader.py",
    "llm/turn.py",
)

# Compiled classes lose their annotations, and a subclass cannot safely override their parameters. So users get these
# files as they are, and the engine runs compiled copies of them from the module COPIES.
COPIED = tuple(f"traders/{name}.py" for name in ("contrarian", "fundamentalist", "market_maker", "noise", "trend"))
COPIES = "marketsim.traders._copies"
_COPIES_IMPORTS = """
from mypy_extensions import mypyc_attr
from marketsim.traders.compiled_base import CompiledTrader as Trader
"""

UNCOMPILED_NOTICE = (
    "marketsim's core is running uncompiled, which gives the same results many times more slowly. With a C compiler, "
    "installing marketsim again compiles it (in a clone: .venv/bin/pip install --no-deps --editable .)."
)


def copies_source() -> str:
    text = "".join((PACKAGE / name).read_text("utf-8") for name in COPIED)
    text = text.replace("from marketsim.traders.base import Trader\n", "")
    return _COPIES_IMPORTS + text.replace("\nclass ", "\n@mypyc_attr(acyclic=True)\nclass ")


def group_name() -> str:
    digest = hashlib.sha256(b"".join((PACKAGE / name).read_bytes() for name in (*SOURCES, *COPIED)))
    return f"_core_{digest.hexdigest()[:12]}"


def select_core() -> bool:
    """Returns whether the compiled core will load. Must run before any of SOURCES is imported."""
    library = PACKAGE / f"{group_name()}__mypyc{EXTENSION_SUFFIXES[0]}"
    if library.exists() and os.environ.get("MARKETSIM_UNCOMPILED") != "1":
        return True
    for folder in {str((PACKAGE / name).parent) for name in SOURCES}:
        sys.path_importer_cache[folder] = FileFinder(folder, (SourceFileLoader, SOURCE_SUFFIXES))
    return False


COMPILED = select_core()
