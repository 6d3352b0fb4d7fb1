"""Readable folder names for studies, and for the cells of a factorial."""

import json
import re
from collections.abc import Sequence
from typing import Any

from marketsim.experiments.design.conf_files import GROUPS
from marketsim.experiments.design.overrides import Override
from marketsim.hashing import digest

_MAX_SUFFIX = 64


def study_name(stem: str, overrides: Sequence[Override]) -> str:
    """Different overrides give different names: whatever the readable part loses, a digest makes up for."""
    ordered = sorted(overrides, key=lambda override: (override.key not in GROUPS, override.key))
    exact = "-".join(_text(o.value) if o.key in GROUPS else f"{o.key}_{_text(o.value)}" for o in ordered)
    suffix = _slug(exact)[:_MAX_SUFFIX].rstrip("._-")
    if suffix != exact or suffix != suffix.lower():
        suffix += f"-{digest(exact)[:6]}"
    return f"{stem}-{suffix}" if overrides else stem


def level_name(key: str, value: Any) -> str:
    if key == "shocks" and isinstance(value, list) and all(isinstance(shock, dict) for shock in value):
        return _slug("_".join(f"{shock.get('kind')}_{shock.get('size')}" for shock in value)) or "no_shock"
    return _slug(f"{key.rpartition('.')[2]}_{_text(value)}")


def _text(value: Any) -> str:
    if isinstance(value, str) and "://" in value:
        return digest(value)[:6]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text).strip("._-")
