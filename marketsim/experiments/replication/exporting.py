"""Writes a study's replication package, and seals the study."""

import html
import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Template

from marketsim.analysis.report import write_report
from marketsim.config.providers import LibraryProvider
from marketsim.errors import InputError
from marketsim.experiments.design.secret_checks import refuse_secrets
from marketsim.experiments.planning.identity import cell_identity, outcomes_version
from marketsim.experiments.replication.coding_files import coding_files
from marketsim.experiments.replication.data_tables import data_tables
from marketsim.experiments.replication.run_tables import RunTables, stack_runs
from marketsim.experiments.replication.source import installed_versions, source_files
from marketsim.experiments.replication.twin_checks import twin_damage
from marketsim.experiments.replication.verification import verify
from marketsim.gateway.cache_export import export_entries
from marketsim.hashing import file_sha256
from marketsim.release import release_digest
from marketsim.safe_text import printable
from marketsim.store.codings import Coding, read_codings
from marketsim.store.files import PARTIAL, file_digest, json_bytes, write_whole
from marketsim.store.libraries import library_path, load_library
from marketsim.store.manifest import Manifest
from marketsim.store.runs import RunFolder
from marketsim.store.studies import Study
from marketsim.store.study_folder import SEAL
from marketsim.store.twins import TWINS, read_twins

FORMAT_VERSION = 1
_STUDY_FILES = ("design.json", "plan.json", "state.json", "outcomes.parquet", "effects.parquet", "report.html")
_RUN_FILES = ("manifest.json", "config.yaml", "outcomes.json")


@dataclass(frozen=True)
class Package:
    path: Path
    runs: int
    answers: int
    notes: list[str]


def export(study: Study, out: Path | None = None, *, on_request: bool = False) -> Package:
    """`on_request` adds the runs' tables that are too large by default, such as the trades."""
    workspace = study.folder.workspace
    path = out or workspace.results / "exports" / f"{study.name}.zip"
    path = path / f"{study.name}.zip" if path.suffix != ".zip" else path
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, "SHA256SUMS").exists()):
        raise InputError(f"{path} exists and is not a replication package; name another file")
    with workspace.study_lock(study.name):
        runs = study.folder.runs()
        made_by = _require_current(study, runs)
        notes = [*study.flags, *(deviation.change for deviation in study.plan.deviations)]
        if (study.effects["status"] == "interim").any():
            notes.append("The planned seeds are not complete, so the hypotheses are interim and decide nothing.")
        codings, outdated = read_codings(study)
        notes += [f"The coding {name} is left out: {cause}." for name, cause in outdated.items()]
        if outdated and not study.folder.sealed:
            write_report(study)  # It may still show such a coding as current.
        keys = study.cache_keys().union(*(coding.answers["cache_key"].dropna() for coding in codings.values()))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as scratch:
                cache, partial = Path(scratch, "cache.jsonl"), Path(scratch, "package.zip")
                answers = export_entries(workspace.cache, cache, keys)
                tables = stack_runs(study, runs, Path(scratch, "runs"), on_request)
                package = Package(path, len(runs), answers, [*notes, *tables.notes])
                contents = dict(_contents(study, runs, package, made_by, tables, list(codings.values())))
                _write_zip(partial, {**contents, "cache.jsonl": cache})
                partial.replace(path)
        except OSError as error:
            raise OSError(error.errno, f"it cannot be written ({error.strerror})", str(path)) from error
        seal = {"exported_at": _now(), "sha256": file_sha256(path)}
        write_whole(study.path / SEAL, json_bytes({"format_version": FORMAT_VERSION, **seal}))
    return package


def _require_current(study: Study, runs: list[RunFolder]) -> Manifest:
    """The package holds the installed source, so that must reproduce the study. Returns a run's manifest."""
    listed, state = set(study.outcomes[["cell", "seed"]].itertuples(index=False, name=None)), study.folder.state()
    if not runs or listed != {(run.cell, run.seed) for run in runs} or not state.stamp:
        raise InputError(f"the tables of {study.name} do not cover its runs; launch it again, and then export it")
    if damaged := study.folder.damaged_files():
        raise InputError(f"{study.path / damaged[0]} is damaged; launch the study again, and then export it")
    study.use_own_files()
    refuse_secrets(study.config, study.folder.workspace)
    cells = {
        name: (cell_identity(cell.config), outcomes_version(cell.config)) for name, cell in study.config.cells.items()
    }
    if damage := twin_damage(study):
        raise InputError(f"{study.path / TWINS}: {damage}; launch the study again, and then export it")
    twins = read_twins(study.path, study.plan).values()
    is_as_made = state.is_of_this_release and all(one.release == release_digest() for one in twins)
    for run in runs:
        if damage := run.damage():
            raise InputError(f"{study.name}/{run.name}: {damage}; launch the study again, which redoes that run")
        manifest = run.manifest()
        is_as_made &= (manifest.identity, manifest.outcomes_version) == cells[run.cell]
    if not is_as_made and (check := next((one for one in verify(study) if one.difference), None)):
        raise InputError(
            f"the installed code does not reproduce {study.name}/{check.name} ({check.difference}); "
            f"export it with {check.made_by or manifest.made_by}"
        )
    return manifest


def _contents(
    study: Study, runs: list[RunFolder], package: Package, manifest: Manifest, tables: RunTables, codings: list[Coding]
) -> Iterator[tuple[str, Path | bytes]]:
    cells, source = [cell.config for cell in study.config.cells.values()], source_files()
    data = sorted({file for cell in cells for file in study.kind.outside_data(cell)})
    versions = {"version": manifest.packages["marketsim"], "python": manifest.packages["python"]}
    template = (Path(__file__).parent / "templates/README.md").read_text("utf-8")
    readme = Template(template, trim_blocks=True, finalize=_markdown_text)
    own_data = study.design.data_digests
    held = {"data": data, "own_data": own_data, "tables": list(tables.files), "codings": codings}
    yield "README.md", readme.render(study=study, **held, **versions, **vars(package)).encode()
    facts = {
        "study": study.name,
        "exported_at": _now(),
        "git_revision": manifest.git_revision,
        "release": release_digest(),
    }
    listed = [{"name": name, "sha256": sha256} for name, sha256 in data]
    yield "package.json", json_bytes({"format_version": FORMAT_VERSION, **facts, "outside_data": listed})
    yield "environment.txt", installed_versions(source["requirements.lock"].read_text()).encode()
    yield from ((f"source/{name}", file) for name, file in source.items())
    yield from ((f"inputs/{name}", text.encode()) for name, text in study.config.inputs.items())
    yield from ((f"inputs/code/{name}", study.own_files[name]) for name in own_data)
    for provider in {one for cell in cells for one in cell.providers.values() if isinstance(one, LibraryProvider)}:
        load_library(provider, study.folder.workspace)  # Refuses one that has been built anew since.
        yield f"inputs/library/{provider.model}.parquet", library_path(study.folder.workspace, str(provider.model))
    yield from ((f"data/{name}", content) for name, content in data_tables(study, tables.columns, codings).items())
    yield from ((f"data/{name}.csv", file) for name, file in tables.files.items())
    yield from (file for coding in codings for file in coding_files(coding))
    yield from ((f"study/{name}", study.path / name) for name in _STUDY_FILES)
    if read_twins(study.path, study.plan):
        yield f"study/{TWINS}", study.path / TWINS
    yield from ((f"study/{run.name}/{name}", run.path / name) for run in runs for name in _RUN_FILES)


def _markdown_text(value: object) -> str:
    """A note may quote a server, and must not become markup, HTML or a link."""
    line = printable(" ".join(str(value).split()))
    return html.escape(re.sub(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", line), quote=False)


def _write_zip(path: Path, contents: dict[str, Path | bytes]) -> None:
    sums = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, content in sorted(contents.items()):
            if isinstance(content, bytes):
                archive.writestr(name, content)
                sums.append(f"{file_digest(content)}  {name}\n")
            else:
                archive.write(content, name)
                sums.append(f"{file_sha256(content)}  {name}\n")
        archive.writestr("SHA256SUMS", "".join(sums))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
