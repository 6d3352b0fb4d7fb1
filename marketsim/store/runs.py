"""One run, in memory and as a folder."""

import functools
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from marketsim.config.run import RunConfig
from marketsim.outcomes import Outcomes
from marketsim.outcomes.efficiency import period_table
from marketsim.outcomes.series import split_by_asset
from marketsim.simulation.tables import Frames
from marketsim.store.files import json_bytes, parquet_bytes, read_parquet, require_format, write_whole

FORMAT_VERSION = 1
FRAME_FILES = {
    "ticks": "ticks.parquet",
    "trades": "trades.parquet",
    "agents": "agents.parquet",
    "decisions": "llm_decisions.parquet",
    "events": "events.parquet",
}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Run(Frames):
    config: RunConfig
    seed: int
    outcomes: Outcomes
    manifest: dict[str, Any]

    @property
    def periods(self) -> pd.DataFrame:
        """The price, value, RAD and RD of each period in which there was a trade."""
        market = self.config.market
        return period_table(split_by_asset(self.ticks, self.trades, market), market.period_ticks)

    def __repr__(self) -> str:
        return f"Run(seed={self.seed}, {len(self.trades)} trades, {len(self.decisions)} decisions)"


def run_files(run: Run) -> dict[str, bytes]:
    """The content of the run's folder."""
    config = f"seed: {run.seed}\n{_settings_yaml(run.config.model_dump_json())}"
    files = {"config.yaml": config.encode(), "outcomes.json": json_bytes(run.outcomes)}
    for frame, name in FRAME_FILES.items():
        if getattr(run, frame) is not None:
            files[name] = parquet_bytes(getattr(run, frame))
    digests = {name: file_digest(content) for name, content in files.items()}
    return {**files, "manifest.json": json_bytes({**run.manifest, "files": digests})}


@functools.lru_cache(maxsize=256)
def _settings_yaml(settings_json: str) -> str:
    return yaml.dump(json.loads(settings_json), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class RunFolder:
    path: Path
    cell: str
    seed: int

    @property
    def name(self) -> str:
        return f"{self.cell}/{self.path.name}"

    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads((self.path / "manifest.json").read_bytes())
        require_format(manifest.get("format_version"), FORMAT_VERSION, self.path)
        return manifest

    def whole_manifest(self) -> dict[str, Any] | None:
        """None if the manifest, or a file that it lists, has since been removed or cut off."""
        try:
            manifest = self.manifest()
        except (OSError, json.JSONDecodeError):
            return None
        return manifest if all((self.path / name).exists() for name in manifest["files"]) else None

    def outcomes(self) -> Outcomes:
        outcomes: Outcomes = json.loads((self.path / "outcomes.json").read_bytes())
        return outcomes

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = yaml.load((self.path / "config.yaml").read_bytes(), yaml.CSafeLoader)
        del settings["seed"]
        return settings

    def frame(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return read_parquet(self.path / FRAME_FILES[name], columns)

    def load(self) -> Run:
        manifest = self.manifest()
        frames = {frame: self.frame(frame) for frame, name in FRAME_FILES.items() if name in manifest["files"]}
        config = RunConfig.model_validate(self.settings())
        return Run(**frames, config=config, seed=self.seed, outcomes=self.outcomes(), manifest=manifest)

    def replace_outcomes(self, outcomes: Outcomes, version: str) -> None:
        """The manifest goes last: until it names the new version, the next launch does this again."""
        manifest, content = self.manifest(), json_bytes(outcomes)
        write_whole(self.path / "outcomes.json", content)
        manifest["outcomes_version"] = version
        manifest["files"]["outcomes.json"] = file_digest(content)
        write_whole(self.path / "manifest.json", json_bytes(manifest))
