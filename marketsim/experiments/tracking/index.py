"""What a study looks like in MLflow, and what any kind of index has to be able to do."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from marketsim.store.runs import RunFolder

OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
}
"""Without these, importing MLflow contacts outside hosts."""

EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # Opens the UI on the table of runs.
STAMP = "marketsim.stamp"
REPORT = "marketsim.report"  # On the one run that holds the study's own files: their digest.
NOTE = "mlflow.note.content"
MAX_PARAM_CHARS = 6000


class Indexed(NamedTuple):
    run_id: str
    report: str | None = None


@dataclass(frozen=True)
class Entry:
    run: RunFolder
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]  # MLflow has no null, and NaN is its nearest.

    @classmethod
    def of(cls, run: RunFolder, stamp: str, labels: Mapping[str, object]) -> "Entry":
        manifest = run.manifest()
        facts = manifest.model_dump(include={"config_hash", "git_revision", "prompt_version", "compiled"})
        tags = {STAMP: stamp, **{name: str(value) for name, value in facts.items() if value is not None}}
        if "mock" in manifest.providers:
            tags[NOTE] = "Mock provider: no evidence about LLMs."
        given = {"cell": run.cell, "seed": run.seed, **labels}
        params = {key: str(value)[:MAX_PARAM_CHARS] for key, value in given.items() if value is not None}
        return cls(run, params, tags, {name: math.nan if v is None else float(v) for name, v in run.outcomes().items()})


class Index(Protocol):
    """The experiment of one study."""

    def known(self) -> dict[str, Indexed]:
        """Its visible runs by stamp. One that was cut off while it was being logged has its id as a stamp."""

    def add(self, entry: Entry) -> str:
        """Returns the run's id."""

    def hide(self, run_ids: Iterable[str]) -> None: ...

    def set_metric(self, name: str, by_run_id: Mapping[str, float]) -> None:
        """Leaves alone the runs that already have that value."""

    def attach(self, run_id: str, files: list[Path], digest: str, description: str) -> None:
        """Puts the study's own files under `study/` in a run's artefacts, and describes the experiment."""
