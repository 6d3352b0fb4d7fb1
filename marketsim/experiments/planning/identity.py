"""What makes two runs the same run: their settings, their seed, and the code that simulates them."""

import functools

from marketsim.compiled import PACKAGE
from marketsim.config.run import RunConfig
from marketsim.extensions import code_digest
from marketsim.hashing import digest, source_digest

_SIMULATING = ("exchange", "economy", "traders", "llm", "simulation")
_SIMULATING_FILES = ("streams.py", "config/market.py", "config/population.py", "config/run.py", "config/shocks/base.py")


def code_fingerprint(config: RunConfig) -> str:
    return digest([_own_code(), *map(code_digest, config.simulating_targets())])[:16]


def cell_identity(config: RunConfig) -> str:
    """With its seed, a run's identity."""
    return digest([config.result_settings(), code_fingerprint(config)])[:16]


@functools.cache
def package_digest() -> str:
    """Of all of marketsim's code, which must be the same on every node."""
    return source_digest(PACKAGE.rglob("*.py"))


@functools.cache
def _own_code() -> str:
    files = [file for package in _SIMULATING for file in (PACKAGE / package).glob("*.py")]
    return source_digest([*files, *(PACKAGE / name for name in _SIMULATING_FILES)])
