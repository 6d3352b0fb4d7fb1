"""What makes two runs the same run: their settings, their seed, and the code that simulates them."""

import functools

from marketsim.compiled import PACKAGE
from marketsim.config.run_settings import RunSettings
from marketsim.extensions import code_digest
from marketsim.hashing import digest, source_digest
from marketsim.kind import kind_of


def cell_identity(settings: RunSettings) -> str:
    """Together with its seed, this is a run's identity. A saved run with another one is outdated."""
    return digest([settings.result_settings(), code_fingerprint(settings)])[:16]


def code_fingerprint(settings: RunSettings) -> str:
    built_in = _source_digest(kind_of(settings).simulating_code)
    return digest([built_in, *map(code_digest, settings.simulating_targets())])[:16]


def outcomes_version(settings: RunSettings) -> str:
    """It follows from the code, the user's included, so that no change of a definition can go unnoticed."""
    own = {name: [code_digest(one.target), one.model_dump()] for name, one in settings.outcomes.items()}
    return digest([_source_digest(("kind/outcomes.py", *kind_of(settings).measuring_code)), own])[:16]


def package_digest() -> str:
    """The digest of all of marketsim's code, which must be the same on every node."""
    return _source_digest((".",))


@functools.cache
def _source_digest(parts: tuple[str, ...]) -> str:
    paths = [PACKAGE / part for part in parts]
    return source_digest(file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path]))
