"""Digests of what code does: they ignore comments, docstrings and layout, and are the same in every Python version."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from marketsim.hashing import digest

_LOOKING_UP_BY_NAME = {"globals", "vars", "eval", "exec"}


def logic_digest(files: Iterable[Path], *, entry: tuple[Path, str] | None = None) -> str:
    """`entry` is a file and a name in it. Definitions of that file which the name does not lead to are left out."""
    trees = []
    for file in files:
        statements = ast.parse(file.read_bytes()).body
        trees.append(digest(_plain(_reached(statements, entry[1]) if entry and file == entry[0] else statements)))
    return digest(sorted(trees))[:12]


def _reached(statements: list[ast.stmt], name: str) -> list[ast.stmt]:
    """A statement that does more than define a name may change anything, and always counts."""
    statements = [one for statement in statements for one in _single_imports(statement)]
    names: set[str | None] = {name, None}
    while True:
        kept = [statement for statement in statements if _defined_name(statement) in names]
        used = {name for statement in kept for node in ast.walk(statement) for name in _names_in(node)}
        if used & _LOOKING_UP_BY_NAME:
            return statements
        if used <= names:
            return kept
        names |= used


def _single_imports(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    return [statement]


def _names_in(node: ast.AST) -> list[str]:
    """The queries of pandas name variables inside a string, as `@name`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return re.findall(r"@(\w+)", node.value)
    return [node.id] if isinstance(node, ast.Name) else []


def _defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return alias.asname or alias.name.partition(".")[0]
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.ClassDef(name=name, decorator_list=[]):
            return name
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
        ):
            return None if any(isinstance(node, ast.Call) for node in ast.walk(value)) else name
    return None


def _plain(node: object) -> object:
    """Empty fields are dropped, because each version of Python adds some."""
    if isinstance(node, ast.ImportFrom) and str(node.module).startswith("marketsim"):
        return _plain(node.names)  # Where marketsim keeps a name is no part of a definition.
    if isinstance(node, list):
        return [_plain(one) for one in node if not (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))]
    if isinstance(node, ast.AST):
        return [type(node).__name__, {key: _plain(one) for key, one in ast.iter_fields(node) if one not in (None, [])}]
    return ascii(node)
