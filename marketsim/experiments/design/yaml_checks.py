"""Refuses YAML that would be read as something other than what was meant."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import yaml

from marketsim.errors import InputError

CURLY_QUOTES = "\u201c\u201d\u2018\u2019\u201e"
MAX_FILE_BYTES = 1_000_000
MAX_NODES = 200_000

_TEXT, _MERGE = "tag:yaml.org,2002:str", "tag:yaml.org,2002:merge"
_EXPONENT = re.compile(r"[-+]?[0-9][0-9_.]*[eE][-+]?[0-9]+")  # Text to PyYAML, and a number to OmegaConf.
_MISREAD_NUMBER = re.compile(r"[-+]?(0[0-9_]+|[0-9][0-9_]*(:[0-9.]+)+)")  # YAML reads 010 as 8, and 1:30 as 90.
_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]"
_MISPLACED_SPACE = re.compile(f"(^ *|(?<!\\d), ?|: ?|- ){_ODD_SPACE}|^ *-{_ODD_SPACE}|{_ODD_SPACE}(#|$)", re.MULTILINE)


class CheckedFile(NamedTuple):
    root: yaml.MappingNode
    words: frozenset[str]  # The values that stand without quotes, as they are spelled.


def read_checked(path: Path) -> CheckedFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        text = path.read_text("utf-8-sig")
        root = yaml.compose(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        _refuse_odd_spaces(text, path)
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from None
    if root is None:
        raise InputError(f"{path} is empty")
    if not isinstance(root, yaml.MappingNode):
        _refuse_odd_spaces(text, path)
        raise InputError(f"{path} must hold settings, as in `seeds: 12`")
    return CheckedFile(root, _checked_words(root, path))


def odd_space_in(text: str) -> str | None:
    """The name of the first character in the text that looks like a space, or like nothing, and is neither."""
    found = re.search(_ODD_SPACE, text)
    return found and f"{unicodedata.name(found[0]).lower()} (U+{ord(found[0]):04X})"


def _refuse_odd_spaces(text: str, path: Path, first_line: int = 1) -> None:
    """Web pages and word processors put them where YAML needs an ordinary space. Inside a sentence they are text."""
    if found := _MISPLACED_SPACE.search(text):
        line = first_line + text.count("\n", 0, found.end())
        raise InputError(f"{path}, line {line}, has a {odd_space_in(found[0])}; type an ordinary space in its place")


def _checked_words(root: yaml.Node, path: Path) -> frozenset[str]:
    """Checks every node, and returns the values that stand without quotes."""
    waiting: list[tuple[str, yaml.Node]] = [("", root)]
    words: set[str] = set()
    for _ in range(MAX_NODES):
        if not waiting:
            return frozenset(words)
        key, node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, key, path)
            waiting += [(f"{key}.{name.value}".removeprefix(".")[-200:], value) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(key, item) for item in node.value]
        elif isinstance(node, yaml.ScalarNode) and not node.style:
            _check_word(node, key, path)
            words.add(node.value)
    raise InputError(f"{path} expands to more than {MAX_NODES:,} settings")


def _check_word(node: yaml.ScalarNode, key: str, path: Path) -> None:
    _refuse_odd_spaces(node.value, path, node.start_mark.line + 1)
    if node.value[:1] in set(CURLY_QUOTES):
        raise InputError(
            f"{key} is in curly quotes, which are part of the text; use straight ones ({_place(path, node)})"
        )
    if _MISREAD_NUMBER.fullmatch(node.value):
        raise InputError(
            f"{key} is {node.value}, which YAML does not read as a plain number; drop the leading zero or colon, "
            f"or put text in quotes ({_place(path, node)})"
        )


def _check_keys(mapping: yaml.MappingNode, parent: str, path: Path) -> None:
    seen, previous = set(), None
    for key, value in mapping.value:
        where = f"{parent}.{key.value}".removeprefix(".")
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{parent} has a key that is not a name ({_place(path, key)})")
        if not key.style:
            _refuse_odd_spaces(key.value, path, key.start_mark.line + 1)
        if previous and previous[1].end_mark.index + 1 == key.start_mark.index and key.value.isdecimal():
            raise InputError(
                f"{parent}.{previous[0].value} is {previous[1].value},{key.value}; "
                f"write numbers with a decimal point and no comma ({_place(path, key)})"
            )
        if ":" in key.value and not key.style:
            raise InputError(f"{where}: put a space after the colon ({_place(path, key)})")
        if key.tag not in (_TEXT, _MERGE) or (not key.style and _EXPONENT.fullmatch(key.value)):
            raise InputError(
                f'{where}: YAML does not read {key.value} as a name; write "{key.value}" ({_place(path, key)})'
            )
        if key.value in seen:
            raise InputError(f"{where} is given twice ({_place(path, key)})")
        seen.add(key.value)
        previous = (key, value)


def _place(path: Path, node: yaml.Node) -> str:
    return f"{path.name}, line {node.start_mark.line + 1}"
