"""Compiles the core with mypyc where that is possible. Without it, the same files run as Python."""

import runpy
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_py import build_py

compiled = runpy.run_path("marketsim/compiled.py")
CONF_PACKAGES = [
    "marketsim_conf",
    *(f"marketsim_conf.{group}" for group in ("baseline", "design", "prompt", "provider")),
]


def core_extensions() -> list[Extension]:
    # Building a wheel must leave alone the library that an editable install of this same clone is using.
    for folder in ("marketsim", *Path().glob("build/lib*/marketsim")):
        for library in Path(folder).glob("_core_*"):
            if not library.name.startswith(compiled["group_name"]()):
                library.unlink()
    copies = Path(f"{compiled['COPIES'].replace('.', '/')}.py")
    try:
        copies.write_text(compiled["copies_source"](), "utf-8")
        from mypyc.build import mypycify

        # The core uses no library's types, and reading their stubs would take minutes.
        options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports", "--no-site-packages"]
        options.append("--cache-dir=build/mypy")
        sources = [f"marketsim/{name}" for name in compiled["SOURCES"]]
        extensions = mypycify([*options, *sources, str(copies)], group_name=f"marketsim.{compiled['group_name']()}")
    except (Exception, SystemExit) as error:
        print(f"marketsim: the core will run uncompiled ({error!r})", file=sys.stderr)
        return []
    finally:
        copies.unlink(missing_ok=True)
    for extension in extensions:
        extension.optional = True
        if sys.platform != "win32":
            # Fused multiply-add would change results, and the random streams rely on wrapping.
            extension.extra_compile_args = [*extension.extra_compile_args, "-ffp-contract=off", "-fwrapv", "-g0"]
        if sys.platform == "linux":
            # Otherwise every function of a shared library is called through a table, and none is inlined.
            extension.extra_compile_args += ["-fno-semantic-interposition", "-fno-plt"]
            # mypyc's error handling makes a one-line method look too long for GCC to inline. Clang ignores these.
            extension.extra_compile_args += ["--param=max-inline-insns-auto=120", "--param=inline-unit-growth=100"]
    return extensions


class BuildWithProjectFiles(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            folder = Path(self.build_lib, "marketsim", "_project")
            folder.mkdir(exist_ok=True)
            for name in compiled["PROJECT_FILES"]:
                self.copy_file(name, str(folder / f"{name}.txt"))


setup(
    cmdclass={"build_py": BuildWithProjectFiles},
    packages=[*find_packages(include=["marketsim*", "launchers"]), *CONF_PACKAGES],
    package_dir={"marketsim_conf": "conf"},
    ext_modules=core_extensions() if {"bdist_wheel", "editable_wheel", "build_ext"} & set(sys.argv) else [],
)
