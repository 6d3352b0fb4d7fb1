"""`results/codings/STUDY/CODEBOOK/`: the labels that a model gave a study's rationales, and what follows from them.

It lies outside the study, which may be sealed. If it is lost, `marketsim code` makes it again from the cache.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml
from pydantic import BaseModel

from marketsim.errors import InputError, described
from marketsim.hashing import digest, file_sha256
from marketsim.store.files import (
    DamagedError,
    file_digest,
    json_bytes,
    parquet_bytes,
    read_parquet,
    read_record,
    write_folder,
)
from marketsim.store.runs import RunFolder, frame_file

if TYPE_CHECKING:
    from marketsim.store.studies import Study

FORMAT_VERSION = 1
RECORD = "coding.json"
_TABLES = ("labels", "outcomes", "effects", "answers", "own_labels", "agreement")


class CodingRecord(BaseModel):
    """`coding.json`: who labelled what, by which codebook."""

    format_version: int = FORMAT_VERSION
    name: str
    coded_at: str
    codebook: str  # The text of its file.
    codebook_path: str  # From the project's root, if it lies inside.
    definitions: dict[str, str]  # By label, in the codebook's order.
    provider: dict[str, Any]
    overrides: list[str]
    model: str
    returned_models: list[str]
    mock: bool
    per_run: int | None
    runs_digest: str
    invalid: dict[str, int]  # The distinct rationales without labels, by the cause.
    cost_usd: float
    files: dict[str, str] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Coding:
    """A study's rationales, model-labelled by one codebook. docs/coding.md explains the columns."""

    record: CodingRecord
    labels: pd.DataFrame
    """`cell`, `seed`, `slot`, `tick` and each label, for each rationale. An invalid answer leaves them missing."""
    outcomes: pd.DataFrame
    """For each run, the share of its labelled rationales that have each label."""
    effects: pd.DataFrame
    """Exploratory paired contrasts of those shares, in the columns of `study.effects`."""
    answers: pd.DataFrame
    """For each distinct rationale, its `id`, the answer's `cache_key`, any `reason` for its invalidity, and labels."""
    own_labels: pd.DataFrame | None = None
    """The researcher's labels of a sample, by `id`."""
    agreement: pd.DataFrame | None = None
    """How the model agrees with those, for each label."""

    def __repr__(self) -> str:
        return f"Coding({self.record.name!r}, {len(self.labels):,} rationales, model-labelled by {self.model})"

    @property
    def label_names(self) -> list[str]:
        return list(self.record.definitions)

    @property
    def model(self) -> str:
        return self.record.model

    @property
    def mock(self) -> bool:
        """Whether the mock gave the labels, which are then coin flips."""
        return self.record.mock

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in _TABLES if (table := getattr(self, name)) is not None}


def coding_folder(study: "Study", name: str) -> Path:
    return study.folder.workspace.results / "codings" / study.name / name


def write_coding(study: "Study", coding: Coding) -> None:
    files = {f"{name}.parquet": parquet_bytes(table) for name, table in coding.tables.items()}
    record = coding.record.model_copy(update={"files": {name: file_digest(data) for name, data in files.items()}})
    folder = coding_folder(study, record.name)
    shutil.rmtree(folder, ignore_errors=True)
    write_folder(folder, {**files, RECORD: json_bytes(record.model_dump())})


def stored_coding(study: "Study", name: str) -> Coding | None:
    """Whether or not it is current. Returns None if it is absent or damaged."""
    try:
        return _read(coding_folder(study, name))
    except (FileNotFoundError, DamagedError):
        return None


def read_codings(study: "Study") -> tuple[dict[str, Coding], dict[str, str]]:
    """Those that are current, and for each of the others the reason why it is not."""
    current, outdated = {}, {}
    folders = sorted(path.parent for path in coding_folder(study, "").glob(f"[!.]*/{RECORD}"))
    runs = runs_digest(study) if folders else None
    for folder in folders:
        try:
            coding = _read(folder)
        except (OSError, InputError) as error:
            outdated[folder.name] = str(error) if isinstance(error, InputError) else described(error)
            continue
        if _codebook_was_edited(coding.record, study.folder.workspace.root):
            outdated[folder.name] = "its codebook has been edited since"
        elif coding.record.runs_digest != runs:
            outdated[folder.name] = "the study's runs or comparisons have changed since"
        else:
            current[folder.name] = coding
    return current, outdated


def coding_files(study: "Study") -> list[Path]:
    """Each coding's record and codebook. Apart from the study itself, only an edit of these can outdate a coding."""
    records = sorted(coding_folder(study, "").glob(f"[!.]*/{RECORD}"))
    codebooks = []
    for path in records:
        with suppress(OSError, InputError):  # `read_codings` names the damage.
            record = read_record(CodingRecord, path.read_bytes(), FORMAT_VERSION, path)
            codebooks.append(study.folder.workspace.root / record.codebook_path)
    return [*records, *codebooks]


def model_cells(study: "Study") -> list[str]:
    return [name for name, cell in study.design.cells.items() if cell.labels["provider"]]


def model_runs(study: "Study") -> list[RunFolder]:
    """In the order of the design's cells."""
    order = {name: place for place, name in enumerate(model_cells(study))}
    return sorted((run for run in study.folder.runs() if run.cell in order), key=lambda run: order[run.cell])


def runs_digest(study: "Study") -> str:
    """It covers all of the study that a coding is made from: the models' decisions, and how cells are compared."""
    manifests = {run.name: run.readable_manifest() for run in model_runs(study)}
    decisions = {
        name: manifest and (manifest.files.get(frame_file("decisions")) or manifest.frame_digests.get("decisions"))
        for name, manifest in manifests.items()
    }
    cells = [(name, study.design.cells[name].versus, study.design.cells[name].levels) for name in model_cells(study)]
    return digest([decisions, cells, study.plan.alpha])


def codebook_content(text: str) -> Any:
    """Every value is text, so that an example such as `no` or `1.10` stays as it was typed."""
    return yaml.load(text, yaml.BaseLoader)


def same_codebook(text: str, other: str) -> bool:
    """Comments and layout may differ. The order may not, since a model sees it."""
    try:
        return json.dumps(codebook_content(text)) == json.dumps(codebook_content(other))
    except (yaml.YAMLError, ValueError, RecursionError):
        return False


def _codebook_was_edited(record: CodingRecord, root: Path) -> bool:
    """If the file is gone, as in a copy of `results/` alone, the stored text is the only codebook that there is."""
    path = root / record.codebook_path
    return path.is_file() and not same_codebook(record.codebook, path.read_text("utf-8-sig", errors="replace"))


def _read(folder: Path) -> Coding:
    record = read_record(CodingRecord, (folder / RECORD).read_bytes(), FORMAT_VERSION, folder / RECORD)
    paths = {name: folder / f"{name}.parquet" for name in _TABLES if f"{name}.parquet" in record.files}
    if len(paths) < 4 or any(file_sha256(path) != record.files[path.name] for path in paths.values()):
        raise DamagedError(f"{folder} is damaged: a table does not have the SHA-256 in {RECORD}")
    return Coding(record, **{name: read_parquet(path) for name, path in paths.items()})
