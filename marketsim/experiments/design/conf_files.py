"""Finds configuration files, and refuses YAML that would be read as something other than what was meant."""

import glob
import importlib.util
import re
from pathlib import Path

import yaml

from marketsim.errors import InputError, nearest

GROUPS = ("baseline", "provider", "prompt")
CURLY_QUOTES = "\u201c\u201d\u2018\u2019\u201e"
MAX_FILE_BYTES = 1_000_000
MAX_NODES = 200_000

_TEXT, _MERGE = "tag:yaml.org,2002:str", "tag:yaml.org,2002:merge"
_EXPONENT = re.compile(r"[-+]?[0-9][0-9_.]*[eE][-+]?[0-9]+")  # Text to PyYAML, and a number to OmegaConf.
_MISREAD_NUMBER = re.compile(r"[-+]?(0[0-9_]+|[0-9][0-9_]*(:[0-9.]+)+)")  # YAML reads 010 as 8, and 1:30 as 90.


class ConfFiles:
    """The shipped `conf/`, and a user's folder of the same shape."""

    def __init__(self, user: Path | None) -> None:
        spec = importlib.util.find_spec("marketsim_conf")
        self.shipped = Path(spec.origin).parent if spec and spec.origin else Path(__file__).parents[3] / "conf"
        self.user = user.resolve() if user else None
        if self.user and not self.user.is_dir():
            raise InputError(f"--config-dir {user} is not a folder")
        if self.user == self.shipped:
            self.user = None
        self._checked: dict[Path, yaml.MappingNode] = {}

    def check(self, group: str, name: str) -> Path:
        """The file of an option, once it and the files that it builds on have been checked."""
        path = self._find(group, name)
        if path not in self._checked:
            self._checked[path] = _read(path)
            for entry in _defaults(self._checked[path]):
                self.check(entry[0] or group, entry[1])
        return path

    def own_keys(self, group: str, name: str) -> set[str]:
        """At the top of the option's own file."""
        return {key.value for key, _ in self._checked[self.check(group, name)].value}

    def groups_named(self, design: str, seen: tuple[str, ...] = ()) -> set[str]:
        """Those in which a design, or one that it builds on, chooses an option."""
        entries = [] if design in seen else _defaults(self._checked[self.check("design", design)])
        return {
            named
            for group, name in entries
            for named in ([group] if group else self.groups_named(name, (*seen, design)))
        }

    def users_files(self) -> dict[str, str]:
        """The text of those that have been read, by their path in the user's folder."""
        own = [path for path in self._checked if self.user and path.is_relative_to(self.user)]
        return {"/".join(path.parts[-2:]): path.read_text("utf-8-sig") for path in own}

    def _find(self, group: str, name: str) -> Path:
        folders = [folder / group for folder in (self.user, self.shipped) if folder]
        options = [path for folder in folders for path in folder.glob("*.yaml")]
        found = [path for path in options if path.stem == name]
        if len(found) > 1:
            raise InputError(f"{found[0]} has the name of a {group} that ships with marketsim; rename your file")
        if found:
            return found[0]
        if self.user and self.user.name == group:
            raise InputError(f"--config-dir is the folder that holds {group}/, here {self.user.parent}")
        for beside in () if self.user else Path().glob(f"*/{group}/{glob.escape(name)}.yaml"):
            raise InputError(f"{beside} is read only with --config-dir {beside.parts[0]}")
        for near in (f"{group}/{name}.yml", f"{name}.yaml", f"{name}.yml"):
            if self.user and (self.user / near).exists():
                raise InputError(f"{self.user / near} must be saved as {self.user / group / name}.yaml")
        own = "" if self.user else f" (yours goes in DIR/{group}/, with --config-dir DIR)"
        raise InputError(f"there is no {group} {name}{own}; {nearest(name, {path.stem for path in options})}")


def _read(path: Path) -> yaml.MappingNode:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        root = yaml.compose(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}, is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {str(error).splitlines()[0]}") from None
    if root is None:
        raise InputError(f"{path} is empty")
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path} must hold settings, as in `seeds: 12`")
    _check_nodes(root, path)
    return root


def _check_nodes(root: yaml.Node, path: Path) -> None:
    waiting: list[tuple[str, yaml.Node]] = [("", root)]
    for _ in range(MAX_NODES):
        if not waiting:
            return
        key, node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, key, path)
            waiting += [(f"{key}.{name.value}".removeprefix(".")[-200:], value) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(key, item) for item in node.value]
        elif isinstance(node, yaml.ScalarNode) and not node.style and node.value[:1] in set(CURLY_QUOTES):
            raise InputError(
                f"{key} is in curly quotes, which are part of the text; use straight ones ({_place(path, node)})"
            )
        elif isinstance(node, yaml.ScalarNode) and not node.style and _MISREAD_NUMBER.fullmatch(node.value):
            raise InputError(
                f"{key} is {node.value}, which YAML does not read as a plain number; drop the leading zero or colon, "
                f"or put text in quotes ({_place(path, node)})"
            )
    raise InputError(f"{path} expands to more than {MAX_NODES:,} settings")


def _check_keys(mapping: yaml.MappingNode, parent: str, path: Path) -> None:
    seen, previous = set(), None
    for key, value in mapping.value:
        where = f"{parent}.{key.value}".removeprefix(".")
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{parent} has a key that is not a name ({_place(path, key)})")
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


def _defaults(root: yaml.MappingNode) -> list[tuple[str | None, str]]:
    """The options that a file's `defaults` name, each with its group if that is another."""
    entries: list[tuple[str | None, str]] = []
    lists = [value for key, value in root.value if key.value == "defaults"]
    for item in lists[0].value if lists and isinstance(lists[0], yaml.SequenceNode) else []:
        if isinstance(item, yaml.ScalarNode) and re.fullmatch(r"(?!_self_)[\w.-]+", item.value):
            entries.append((None, item.value))
        elif isinstance(item, yaml.MappingNode):
            named = ((re.split(r"[ /]", str(key.value))[-1], str(value.value)) for key, value in item.value)
            entries += [(group, name) for group, name in named if group in GROUPS]
    return entries
