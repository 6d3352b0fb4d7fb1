"""Finds the shipped configuration files and the user's own."""

import glob
import importlib.util
import re
from pathlib import Path

import yaml

from marketsim.errors import InputError, nearest
from marketsim.experiments.design.yaml_checks import CheckedFile, read_checked

GROUPS = ("baseline", "provider", "prompt")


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
        self._checked: dict[Path, CheckedFile] = {}

    def check(self, group: str, name: str) -> Path:
        """Returns the file of an option, once it and the files that it builds on have been checked."""
        path = self._find(group, name)
        if path not in self._checked:
            self._checked[path] = file = read_checked(path)
            for other_group, other in _defaults(file.root):
                parent = self._checked[self.check(other_group or group, other)]
                if not other_group:
                    self._checked[path] = file = file._replace(words=file.words | parent.words)
        return path

    def words(self, group: str, name: str) -> frozenset[str]:
        """The values without quotes in an option's file, and in those of its own group that it builds on."""
        return self._checked[self.check(group, name)].words

    def own_keys(self, group: str, name: str) -> set[str]:
        """The keys at the top of the option's own file."""
        return {key.value for key, _ in self._checked[self.check(group, name)].root.value}

    def options(self, group: str) -> list[Path]:
        """The user's files, and then the shipped ones."""
        return [
            path for folder in (self.user, self.shipped) if folder for path in sorted(folder.glob(f"{group}/*.yaml"))
        ]

    def users_files(self) -> dict[str, str]:
        """The text of those that have been read, by their path in the user's folder."""
        own = [path for path in self._checked if self.user and path.is_relative_to(self.user)]
        return {"/".join(path.parts[-2:]): path.read_text("utf-8-sig") for path in own}

    def _find(self, group: str, name: str) -> Path:
        options = self.options(group)
        found = [path for path in options if path.stem == name]
        if len(found) > 1:
            raise InputError(f"{found[0]} has the name of a {group} that ships with marketsim; rename your file")
        if found:
            return found[0]
        if self.user and self.user.name == group:
            raise InputError(f"--config-dir is the folder that holds {group}/, here {self.user.parent}")
        if not self.user and (beside := next(Path().glob(f"*/{group}/{glob.escape(name)}.yaml"), None)):
            raise InputError(f"{beside} is read only with --config-dir {beside.parts[0]}")
        for near in (f"{group}/{name}.yml", f"{name}.yaml", f"{name}.yml"):
            if self.user and (self.user / near).exists():
                raise InputError(f"{self.user / near} must be saved as {self.user / group / name}.yaml")
        own = "" if self.user else f" (yours goes in DIR/{group}/, with --config-dir DIR)"
        raise InputError(f"there is no {group} {name}{own}; {nearest(name, {path.stem for path in options})}")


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
