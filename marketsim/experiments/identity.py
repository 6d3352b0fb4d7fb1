"""What makes two runs the same run: their settings, their seed, and the code that simulates them."""

import functools
import inspect
import modulefinder
from pathlib import Path

from marketsim.compiled import PACKAGE
from marketsim.config.run import RunConfig
from marketsim.hashing import digest, source_digest
from marketsim.traders.loading import trader_class

_SIMULATING = ("exchange", "economy", "traders", "llm", "simulation")
_SIMULATING_FILES = ("streams.py", "config/market.py", "config/population.py", "config/run.py")


def code_fingerprint(config: RunConfig) -> str:
    used = [config.population.types[name].target for name, count in config.population.counts().items() if count]
    return digest([_own_code(), *map(_user_code, used)])[:16]


def cell_identity(config: RunConfig) -> str:
    """With its seed, a run's identity."""
    return digest([config.result_settings(), code_fingerprint(config)])[:16]


@functools.cache
def _own_code() -> str:
    files = [file for package in _SIMULATING for file in (PACKAGE / package).glob("*.py")]
    return source_digest([*files, *(PACKAGE / name for name in _SIMULATING_FILES)])


@functools.cache
def _user_code(target: str) -> str:
    """A user's trader: its file, and whatever that imports from the same folder or package."""
    files = set()
    for cls in trader_class(target).__mro__:
        if cls.__module__.partition(".")[0] in ("marketsim", "abc", "builtins", "__main__"):
            continue
        file = Path(inspect.getfile(cls))
        depth = cls.__module__.count(".") + (file.name == "__init__.py")
        root = file.parents[depth]
        files.add(file)
        if root.name != "site-packages":
            finder = modulefinder.ModuleFinder(path=[str(root)], excludes=["marketsim"])
            finder.import_hook(cls.__module__)
            files |= {Path(found) for module in finder.modules.values() if (found := getattr(module, "__file__", None))}
    return source_digest(files)
