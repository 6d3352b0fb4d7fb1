"""A search on disk, in `results/fits/NAME/`: what it was asked to do, and the outcomes of each run so far."""

import json
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pydantic import BaseModel, ValidationError

from marketsim.errors import InputError
from marketsim.kind import Outcomes
from marketsim.store.files import DamagedError, json_bytes, read_record, write_whole

FORMAT_VERSION = 1


class Task(BaseModel):
    """All that the result depends on."""

    CHANGES: ClassVar[dict[str, str]] = {
        "series": "another series, or another part of this one",
        "seeds": "--seeds {}",
        "trials": "--trials {}",
        "code": "another version of marketsim or SciPy",
    }

    series: str
    seeds: int
    trials: int
    code: str


class _Record(BaseModel):
    format_version: int = FORMAT_VERSION
    task: Task
    written: list[str] = []  # The digests of the baseline files that searches of this name have written.


class _Run(BaseModel):
    key: str
    outcomes: Outcomes


class SavedSearch:
    """A run's key holds the digest of its settings and of the code, so no change of the task can revive a wrong one."""

    def __init__(self, folder: Path, task: Task, *, restart: bool) -> None:
        """Reads only. Without `restart` it refuses to take the place of a search with another task."""
        self.folder = folder
        self._record_file, self._runs_file = folder / "search.json", folder / "runs.jsonl"
        before = self._earlier(restart)
        if before and before.task != task and not restart:
            old, new = before.task.model_dump(), task.model_dump()
            changes = "; ".join(words.format(old[key]) for key, words in Task.CHANGES.items() if old[key] != new[key])
            raise InputError(
                f"the fit {folder.name} was begun with {changes}. Choose another --name, or add --restart to "
                "replace that fit and its baseline"
            )
        self._record = _Record(task=task, written=before.written if before else [])
        self.runs: dict[str, Outcomes] = {}
        for line in self._runs_file.read_bytes().splitlines() if self._runs_file.exists() else ():
            with suppress(ValidationError):  # A kill or a full disk cut the line short, and the run is made again.
                run = _Run.model_validate_json(line)
                self.runs[run.key] = run.outcomes

    def _earlier(self, restart: bool) -> _Record | None:
        if not self._record_file.exists():
            return None
        try:
            return read_record(_Record, self._record_file.read_bytes(), FORMAT_VERSION, self._record_file)
        except DamagedError:
            if restart:
                return None
            raise DamagedError(f"{self._record_file} is damaged; add --restart, which keeps the runs") from None

    @property
    def written(self) -> list[str]:
        return self._record.written

    def save(self) -> None:
        write_whole(self._record_file, json_bytes(self._record.model_dump()))

    def will_write(self, baseline_digest: str) -> None:
        if baseline_digest not in self.written:
            self.written.append(baseline_digest)
            self.save()

    def add(self, key: str, outcomes: Outcomes) -> None:
        self.runs[key] = outcomes
        with self._runs_file.open("a", encoding="utf-8") as file:
            # The line break comes first, so that it also ends a line that was cut short.
            file.write("\n" + json.dumps({"key": key, "outcomes": outcomes}))
