"""Numbers that remember how they were written.

YAML and Hydra read `3.10` as the number 3.1 and `2024_01` as 202401. Where the setting is text, such as a model's name,
what was written is what was meant.
"""

from collections.abc import Iterable
from typing import Any


class _Written:
    spellings: frozenset[str]


class _WrittenInt(_Written, int): ...


class _WrittenFloat(_Written, float): ...


def with_spellings(tree: Any, words: Iterable[str]) -> Any:
    """The tree, with each number that one of the words spells in another way than Python does marked as such."""
    spellings: dict[str, set[str]] = {}
    for word in words:
        if (number := _number(word)) is not None:
            spellings.setdefault(repr(number), set()).add(word)

    def marked(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: marked(value) for key, value in node.items()}
        if isinstance(node, list):
            return [marked(item) for item in node]
        if type(node) not in (int, float) or spellings.get(repr(node), {repr(node)}) == {repr(node)}:
            return node
        written = _WrittenInt(node) if isinstance(node, int) else _WrittenFloat(node)
        written.spellings = frozenset(spellings[repr(node)])
        return written

    return marked(tree)


def as_written(value: Any) -> Any:
    """Gives a setting that is text the spelling of its number."""
    if not isinstance(value, _Written):
        return value
    if len(value.spellings) > 1:
        raise ValueError(f"it could stand for {' or '.join(sorted(value.spellings))}; put it in quotes")
    return spelled(value)


def spelled(value: Any) -> str:
    return min(value.spellings) if isinstance(value, _Written) and len(value.spellings) == 1 else str(value)


def _number(word: str) -> int | float | None:
    try:
        return int(word, 0)
    except ValueError:
        try:
            return float(word)
        except ValueError:
            return None
