"""`results/index/STUDY.parquet`: the summaries of a study's current runs, which spare a launch from opening them.

An entry counts only under the release that wrote it, and while the run's folder has the signature that it had then.
The file lies outside the study, which may be sealed. If it is lost or damaged, the runs are only read again.
"""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from marketsim.experiments.planning.run_summary import CurrentRuns, Pairing, RunSummary, Traits
from marketsim.release import release_digest
from marketsim.store import StudyFolder
from marketsim.store.files import write_whole

FORMAT_VERSION = 1
_PLAIN = ("run_id", "recomputed", "valid_rate", "signature", "outcome_values")


def read_index(folder: StudyFolder) -> dict[tuple[str, int], RunSummary]:
    try:
        with pa.OSFile(bytes(_path(folder))) as file:
            table = pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)
    except (OSError, pa.ArrowException):
        return {}
    if not _heading().items() <= (table.schema.metadata or {}).items():
        return {}
    traits = table["traits"].combine_chunks()
    distinct = [Traits(*_as_tuples(json.loads(text))) for text in traits.dictionary.to_pylist()]
    columns = {name: table[name].to_pylist() for name in _PLAIN}
    columns["traits"] = [distinct[code] for code in traits.indices.to_pylist()]
    columns["pairing"] = [text and Pairing(*_as_tuples(json.loads(text))) for text in table["pairing"].to_pylist()]
    keys = zip(table["cell"].to_pylist(), table["seed"].to_pylist(), strict=True)
    return dict(zip(keys, map(RunSummary, *(columns[name] for name in RunSummary._fields)), strict=True))


def write_index(folder: StudyFolder, current: CurrentRuns) -> None:
    runs = current.values()
    distinct: dict[Traits, int] = {}
    codes = pa.array([distinct.setdefault(run.traits, len(distinct)) for run in runs], pa.int32())
    columns = {
        "cell": [cell for cell, _ in current],
        "seed": [seed for _, seed in current],
        **{name: [getattr(run, name) for run in runs] for name in _PLAIN},
        "traits": pa.DictionaryArray.from_arrays(codes, pa.array(map(json.dumps, distinct), pa.string())),
        "pairing": [run.pairing and json.dumps(run.pairing) for run in runs],
    }
    content = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata=_heading()), content, write_page_checksum=True)
    write_whole(_path(folder), content.getvalue().to_pybytes())


def _heading() -> dict[bytes, bytes]:
    return {b"format_version": b"%d" % FORMAT_VERSION, b"release": release_digest().encode()}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _path(folder: StudyFolder) -> Path:
    return folder.workspace.results / "index" / f"{folder.name}.parquet"
