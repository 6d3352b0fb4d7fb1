"""The folder of one run."""

import functools
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from marketsim.config.run_settings import RunSettings
from marketsim.kind import Outcomes, Run, load_kind
from marketsim.store.files import DamagedError, json_bytes, parquet_bytes, read_parquet, write_whole
from marketsim.store.manifest import Manifest


def frame_file(frame: str) -> str:
    return "llm_decisions.parquet" if frame == "decisions" else f"{frame}.parquet"


def run_files(
    frames: Mapping[str, pd.DataFrame], settings: RunSettings, outcomes: Outcomes, manifest: Manifest
) -> dict[str, bytes]:
    """The content of a run's folder, by the files' names."""
    config = f"seed: {manifest.seed}\n{_settings_yaml(settings.model_dump_json())}"
    files = {"config.yaml": config.encode(), "outcomes.json": json_bytes(outcomes)}
    files |= {frame_file(name): parquet_bytes(frame) for name, frame in frames.items()}
    digests = {name: file_digest(content) for name, content in files.items()}
    return {**files, "manifest.json": manifest.model_copy(update={"files": digests}).to_bytes()}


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

    def manifest(self) -> Manifest:
        return Manifest.read((self.path / "manifest.json").read_bytes(), self.path / "manifest.json")

    def whole_manifest(self) -> Manifest | None:
        """Returns None if the manifest is damaged, or if a file that it lists has since been removed."""
        try:
            manifest = self.manifest()
        except (OSError, DamagedError):
            return None
        return manifest if manifest.files and all((self.path / name).exists() for name in manifest.files) else None

    def damage(self) -> str | None:
        """How the files differ from the digests in the manifest, if they do."""
        if (manifest := self.whole_manifest()) is None:
            return "a file is missing or cut off"
        for name, expected in manifest.files.items():
            if file_digest((self.path / name).read_bytes()) != expected:
                return f"{name} does not have the SHA-256 in its manifest"
        return None

    def outcomes(self) -> Outcomes:
        outcomes: Outcomes = json.loads((self.path / "outcomes.json").read_bytes())
        return outcomes

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = yaml.load((self.path / "config.yaml").read_bytes(), yaml.CSafeLoader)
        del settings["seed"]
        return settings

    def frame(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return read_parquet(self.path / frame_file(name), columns)

    def load(self) -> Run:
        manifest = self.manifest()
        kind = load_kind(manifest.kind)
        tables = [file for file in manifest.files if file.endswith(".parquet")]
        names = ["decisions" if file == frame_file("decisions") else Path(file).stem for file in tables]
        frames, settings = {name: self.frame(name) for name in names}, kind.settings.model_validate(self.settings())
        return kind.run_class(frames, settings, self.seed, self.outcomes(), manifest.content())

    def replace_outcomes(self, outcomes: Outcomes, version: str) -> None:
        """The manifest is written last, so until it names the new version, the next launch does this again."""
        manifest, content = self.manifest(), json_bytes(outcomes)
        write_whole(self.path / "outcomes.json", content)
        files = manifest.files | {"outcomes.json": file_digest(content)}
        updated = manifest.model_copy(update={"outcomes_version": version, "files": files})
        write_whole(self.path / "manifest.json", updated.to_bytes())
