"""The baseline that a fit writes, and the rules that keep it from taking the place of another file."""

import os
import re
import textwrap
from collections.abc import Collection
from pathlib import Path

import yaml

from marketsim.analysis.comparison import FileFacts
from marketsim.config.trees import merged
from marketsim.errors import InputError
from marketsim.experiments.design import ConfFiles
from marketsim.experiments.fitting.markets import Settings
from marketsim.experiments.fitting.verdict import Verdict
from marketsim.hashing import file_sha256
from marketsim.safe_text import printable

_NO_WORDS = {"null", "true", "false", "yes", "no", "on", "off", "inf", "nan"}  # YAML or Hydra reads these as values.


def baseline_path(config_dir: Path, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name) or name.lower() in _NO_WORDS:
        raise InputError(
            f"--name is {name!r}; it has to work as baseline=NAME, so use a word such as sp500: a letter, and then "
            "up to 59 letters, digits, _ and -"
        )
    path = config_dir / "baseline" / f"{name}.yaml"
    for shipped in ConfFiles(None).options("baseline"):  # In a clone of marketsim, an earlier fit is among them.
        if shipped.stem.lower() == name.lower() and shipped.resolve() != path.resolve():
            raise InputError(f"--name is {name}, and a baseline {shipped.stem} ships with marketsim; choose another")
    folder = next(one for one in path.absolute().parents if one.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written, since {folder} is no writable folder; give another --config-dir")
    return path


def require_replaceable(path: Path, written: Collection[str]) -> None:
    """`written` are the digests of what fits of this name wrote. Any other content is the user's."""
    if os.path.lexists(path) and not (path.is_file() and file_sha256(path) in written):
        raise InputError(
            f"{path} exists, and was edited or did not come from this fit; move it away, or choose another --name"
        )


def baseline_text(facts: FileFacts, settings: Settings, verdict: Verdict) -> bytes:
    notes = [
        f"Fitted by `marketsim fit` to {facts.path.name}: {facts.reading}. A tick stands for one {facts.step}.",
        *verdict.sentences,
        "The targets are the 95% intervals of the whole series. They suit runs as long as this baseline's.",
    ]
    # A file's name or a heading may hold a line break, after which it would no longer be a comment.
    lines = (textwrap.wrap(" ".join(printable(note).split()), 118, break_long_words=False) for note in notes)
    comment = "".join(f"# {line}\n" for wrapped in lines for line in wrapped)
    targets = {name: {"low": row["low"], "high": row["high"]} for name, row in verdict.moments.to_dict("index").items()}
    sections = ({"defaults": ["default", "_self_"]}, merged({}, settings), {"targets": targets})
    text = comment + "\n".join(yaml.safe_dump(section, sort_keys=False) for section in sections)
    return text.encode(errors="replace")
