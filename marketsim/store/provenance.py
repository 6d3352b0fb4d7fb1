"""The software that is making a run."""

import contextlib
import functools
import json
import platform
import shutil
import subprocess
from importlib import metadata

from marketsim.compiled import PACKAGE

_PACKAGES = (
    "marketsim",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "jinja2",
    "ray",
    "openai",
    "anthropic",
    "genai-prices",
)
_EMBEDDED_PACKAGES = ("torch", "transformers", "llguidance")


@functools.cache
def package_versions(*, embedded: bool) -> dict[str, str]:
    packages = {"python": platform.python_version(), **{name: metadata.version(name) for name in _PACKAGES}}
    for name in _EMBEDDED_PACKAGES if embedded else ():
        with contextlib.suppress(metadata.PackageNotFoundError):  # A replay from the cache does without them.
            packages[name] = metadata.version(name)
    return packages


@functools.cache
def git_revision() -> str | None:
    """That of the checkout which is running, or of the commit which pip installed. A wheel has none."""
    if (PACKAGE.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(PACKAGE.parent), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None
    source = json.loads(metadata.distribution("marketsim").read_text("direct_url.json") or "{}")
    revision: str | None = source.get("vcs_info", {}).get("commit_id")
    return revision
