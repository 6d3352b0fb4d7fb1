"""Readable folder names for studies, and for the cells of a factorial."""

import itertools
import json
import math
import re
from collections.abc import Sequence
from typing import Any

from marketsim.errors import InputError
from marketsim.experiments.composition import Override
from marketsim.experiments.conf_files import GROUPS
from marketsim.hashing import digest

MAX_CELLS = 2000
_MAX_SUFFIX = 64


def study_name(stem: str, overrides: Sequence[Override]) -> str:
    """Different overrides give different names: whatever the readable part loses, a digest makes up for."""
    ordered = sorted(overrides, key=lambda override: (override.key not in GROUPS, override.key))
    exact = "-".join(_text(o.value) if o.key in GROUPS else f"{o.key}_{_text(o.value)}" for o in ordered)
    suffix = _slug(exact)[:_MAX_SUFFIX].rstrip("._-")
    if suffix != exact or suffix != suffix.lower():
        suffix += f"-{digest(exact)[:6]}"
    return f"{stem}-{suffix}" if overrides else stem


def factorial(factors: Any, source: str) -> dict[str, dict[str, Any]]:
    """Cells for every combination. A factor is a list of values, or a mapping from names to values."""
    if not isinstance(factors, dict) or not all(isinstance(v, list | dict) and v for v in factors.values()):
        raise InputError(f"factors must map each key to a list of values, as in llm.share: [0, 0.25] ({source})")
    if math.prod(map(len, factors.values())) > MAX_CELLS:
        raise InputError(f"factors gives more than {MAX_CELLS} cells ({source})")
    axes = [
        [(label, key, value) for label, value in levels(key, values, source).items()] for key, values in factors.items()
    ]
    cells: dict[str, dict[str, Any]] = {}
    for combination in itertools.product(*axes):
        name = "-".join(label for label, _, _ in combination) if cells else "control"
        if name in cells:
            raise InputError(f"factors names two cells {name}; name the values, as in {{low: 1, high: 3}} ({source})")
        cells[name] = {key: value for _, key, value in combination}
    return cells


def levels(key: str, values: list[Any] | dict[str, Any], source: str) -> dict[str, Any]:
    if isinstance(values, dict):
        return values
    named = {_level_name(key, value): value for value in values}
    if len(named) < len(values):
        raise InputError(f"factors.{key} has values that are alike; name them, as in {{low: 1, high: 3}} ({source})")
    return named


def _level_name(key: str, value: Any) -> str:
    if key == "shocks" and isinstance(value, list) and all(isinstance(shock, dict) for shock in value):
        return _slug("_".join(f"{shock.get('kind')}_{shock.get('size')}" for shock in value)) or "no_shock"
    return _slug(f"{key.rpartition('.')[2]}_{_text(value)}")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text).strip("._-")
