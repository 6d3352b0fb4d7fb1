"""`results/replayed/STUDY.json`: the runs of other releases that the installed one has been seen to reproduce.

It lies outside the study, which may be sealed. If it is lost, the runs are only replayed again.
"""

from pathlib import Path

from pydantic import BaseModel

from marketsim.release import release_digest
from marketsim.store.files import DamagedError, json_bytes, read_record, write_whole
from marketsim.store.study_folder import StudyFolder

FORMAT_VERSION = 1


class _Replays(BaseModel):
    format_version: int = FORMAT_VERSION
    release: str
    identities: dict[str, str]


def read_replays(folder: StudyFolder) -> dict[str, str]:
    """The identity that each of them has under the installed release, by its `run_id`."""
    try:
        replays = read_record(_Replays, _path(folder).read_bytes(), FORMAT_VERSION, _path(folder))
    except (FileNotFoundError, DamagedError):
        return {}
    return replays.identities if replays.release == release_digest() else {}


def write_replays(folder: StudyFolder, identities: dict[str, str]) -> None:
    if identities != read_replays(folder):
        write_whole(_path(folder), json_bytes(_Replays(release=release_digest(), identities=identities).model_dump()))


def _path(folder: StudyFolder) -> Path:
    return folder.workspace.results / "replayed" / f"{folder.name}.json"
