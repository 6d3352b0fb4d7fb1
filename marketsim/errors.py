"""The errors that a user is meant to read. Each takes one message, so it survives a trip through Ray."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input, found before anything was started or written."""


class UnfinishedError(RuntimeError):
    """A run could not get its answers. What was bought is stored, and the same call resumes."""


class ConservationError(RuntimeError):
    """The accounts broke one of their identities, so the run's numbers cannot be trusted."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The next step after a name that is not known."""
    known = sorted(choices)
    close = difflib.get_close_matches(word, known, n=1) or [name for name in known if name.endswith(f".{word}")]
    return f"did you mean {close[0]}?" if close else f"choose from: {', '.join(known) or '(there are none)'}"
