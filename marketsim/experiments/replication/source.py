"""marketsim's own source, as a project that pip can install."""

import re
from importlib import metadata
from pathlib import Path

from marketsim.compiled import PACKAGE, PROJECT_FILES
from marketsim.experiments.design import ConfFiles


def source_files() -> dict[str, Path]:
    """The files, by their path in the project. A wheel carries the files at its top in `_project/`."""
    carried = PACKAGE / "_project"
    files = {name: carried / f"{name}.txt" if carried.exists() else PACKAGE.parent / name for name in PROJECT_FILES}
    folders = {"marketsim": PACKAGE, "conf": ConfFiles(None).shipped, "launchers": PACKAGE.parent / "launchers"}
    for name, folder in folders.items():
        for file in sorted(folder.rglob("*")):
            inside = file.relative_to(folder)
            if (
                file.is_file()
                and file.suffix not in (".so", ".pyd")
                and not {"__pycache__", "_project"} & {*inside.parts}
            ):
                files[f"{name}/{inside.as_posix()}"] = file
    return files


def installed_versions(lock: str) -> str:
    """The installed version of each package in the lock file, as lines for pip."""
    installed = {re.sub(r"[-_.]+", "-", one.name).lower(): one.version for one in metadata.distributions()}
    names = sorted(set(re.findall(r"^([\w.-]+)==", lock, re.MULTILINE)) & installed.keys())
    return "".join(f"{name}=={installed[name]}\n" for name in names)
