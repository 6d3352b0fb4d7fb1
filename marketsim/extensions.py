"""The classes and functions that a design names by `_target_`, and the files that they live in."""

import ast
import functools
import inspect
import pkgutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from marketsim.code_digests import logic_digest
from marketsim.errors import InputError
from marketsim.hashing import source_digest

_users_folders: dict[str, None] = {}  # Those entries of sys.path in which a user's file may find its helpers.


def make_importable(folders: Iterable[str]) -> None:
    for folder in folders:
        _users_folders[folder] = None
        if folder not in sys.path:
            sys.path.append(folder)


def resolve(target: str) -> Any:
    try:
        return pkgutil.resolve_name(target if ":" in target else ":".join(target.rsplit(".", 1)))
    except (Exception, SystemExit) as error:  # Importing a user's file can raise anything.
        raise InputError(
            f"{target} cannot be imported ({type(error).__name__}: {error}); "
            "write it as file.name, with file.py beside the design"
        ) from error


def function(target: str, arguments: int, options: Mapping[str, Any]) -> Callable[..., Any]:
    """The function with its options bound, once it is clear that it takes them after `arguments` others."""
    found = resolve(target)
    try:
        inspect.signature(found).bind(*[None] * arguments, **options)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{target} must be a function that takes {arguments} arguments and its options ({error})"
        ) from None
    return functools.partial(found, **options)


def sources(target: str) -> dict[str, Path]:
    """The user's files behind a target, by their importable path: its own, and the helpers that it imports."""
    found = resolve(target)
    modules = {_split(target)[0], *(getattr(part, "__module__", "") for part in getattr(found, "__mro__", [found]))}
    return {path: file for module in sorted(modules) for path, file in _module_sources(module).items()}


@functools.cache
def code_digest(target: str) -> str:
    return source_digest(sources(target).values())


@functools.cache
def definition_digest(target: str) -> str:
    """Narrower than `code_digest`: an edit of another function in the same file, or of a comment, leaves it alone."""
    module, name = _split(target)
    file = Path(getattr(sys.modules[module], "__file__", None) or "")
    return logic_digest(sources(target).values(), entry=(file, name.partition(".")[0]))


def _split(target: str) -> tuple[str, str]:
    """The module, and the name in it."""
    module, _, name = target.partition(":") if ":" in target else target.rpartition(".")
    return module, name


def unpack(files: Mapping[str, str]) -> str:
    """Writes source files, by their importable path, to a folder that lasts as long as this process."""
    folder = _scratch(tuple(sorted(files.items())))
    return folder.name


@functools.cache
def _scratch(files: tuple[tuple[str, str], ...]) -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory(prefix="marketsim-code-")
    for path, text in files:
        file = Path(folder.name, path).resolve()
        if not file.is_relative_to(Path(folder.name).resolve()):
            raise InputError(f"the saved source file {path} points outside its folder")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    return folder


@functools.cache
def _module_sources(name: str) -> dict[str, Path]:
    location = getattr(sys.modules.get(name), "__file__", None)
    if not location or name.partition(".")[0] in {"marketsim", "__main__", *sys.stdlib_module_names}:
        return {}
    file = Path(location)
    root = file.parents[name.count(".") + (file.name == "__init__.py")]
    files = {file.relative_to(root).as_posix(): file} if file.suffix == ".py" else {}
    folders = [root, *(Path(folder) for folder in sys.path if folder in _users_folders)]
    unread = list(files) if root.name != "site-packages" else []
    while unread:
        importer = unread.pop()
        for path in _imported_paths(files[importer], importer):
            found = next((folder / path for folder in folders if (folder / path).is_file()), None)
            if found and path not in files and not path.startswith("marketsim/"):
                files[path] = found
                unread.append(path)
    return files


def _imported_paths(file: Path, path: str) -> Iterator[str]:
    """Where the modules that a file imports, and its own packages, would lie below a folder of sys.path."""
    package = path.split("/")[:-1]
    modules = [package]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) + 1 - node.level] if node.level else []
            modules += [[*parent, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names]
    for parts in modules:
        for length in range(1, len(parts) + 1):
            yield from (f"{'/'.join(parts[:length])}{ending}" for ending in ("/__init__.py", ".py"))
