import ast
import re
import sys
import tomllib
from importlib import metadata

from support.paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_library_that_the_package_imports_is_declared():
    imported = set()
    for file in (ROOT / "marketsim").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    extras = PROJECT["optional-dependencies"]
    declared = set(map(normalised, [*PROJECT["dependencies"], *extras["embedded"], *extras["gym"]]))
    providers = metadata.packages_distributions()
    libraries = imported - {"marketsim", *sys.stdlib_module_names}
    assert [name for name in libraries if not declared & set(map(normalised, providers.get(name, [name])))] == []


def test_mlflow_is_pinned_to_the_minor_version_whose_tables_are_written():
    minor = metadata.version("mlflow").rpartition(".")[0]
    assert f"mlflow=={minor}.*" in PROJECT["dependencies"]
