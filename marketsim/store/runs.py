"""The folder of one run."""

import functools
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from marketsim.config.run_settings import RunSettings
from marketsim.config.saved_settings import as_saved
from marketsim.kind import Outcomes, Run, load_kind
from marketsim.store.files import DamagedError, file_digest, json_bytes, parquet_bytes, read_parquet, write_whole
from marketsim.store.manifest import Manifest


def frame_file(frame: str) -> str:
    return "llm_decisions.parquet" if frame == "decisions" else f"{frame}.parquet"


def _frame_name(file: str) -> str:
    return "decisions" if file == frame_file("decisions") else Path(file).stem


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

    def readable_manifest(self) -> Manifest | None:
        try:
            return self.manifest()
        except (FileNotFoundError, DamagedError):
            return None

    def whole_manifest(self) -> Manifest | None:
        """Returns None if any file of the run is damaged."""
        manifest = self.readable_manifest()
        return None if self.damage(manifest) else manifest

    def damage(self, manifest: Manifest | None = None) -> str | None:
        """How the files differ from the digests in the manifest, if they do. It is read unless it is given."""
        if not (manifest := manifest or self.readable_manifest()) or not manifest.files:
            return "manifest.json is missing or cut off"
        for name in manifest.files:
            if not self._is_intact(name, manifest):
                exists = (self.path / name).exists()
                return f"{name} does not have the SHA-256 in its manifest" if exists else f"{name} is missing"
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
        if damage := self.damage():
            raise DamagedError(f"{self.path} is damaged: {damage}; launch the study again, which redoes the run")
        manifest = self.manifest()
        kind = load_kind(manifest.kind)
        settings = as_saved(kind.settings, self.settings())
        return kind.run_class(self.frames(manifest), settings, self.seed, self.outcomes(), manifest.content())

    def frames(self, manifest: Manifest) -> dict[str, pd.DataFrame]:
        names = [_frame_name(file) for file in manifest.files if file.endswith(".parquet")]
        return {name: self.frame(name) for name in names}

    def intact_frames(self) -> dict[str, pd.DataFrame]:
        """Without a manifest, every frame that can be read counts as intact."""
        manifest, frames = self.readable_manifest(), {}
        for path in sorted(self.path.glob("*.parquet")):
            if not manifest or self._is_intact(path.name, manifest):
                with suppress(DamagedError):
                    frames[_frame_name(path.name)] = read_parquet(path)
        return frames

    def intact_settings(self) -> dict[str, Any] | None:
        manifest = self.readable_manifest()
        return self.settings() if manifest and self._is_intact("config.yaml", manifest) else None

    def _is_intact(self, name: str, manifest: Manifest) -> bool:
        return (self.path / name).exists() and manifest.files.get(name) == file_digest((self.path / name).read_bytes())

    def replace_outcomes(self, outcomes: Outcomes, version: str) -> None:
        """The manifest is written last. Until then the run counts as damaged, and would be redone."""
        manifest, content = self.manifest(), json_bytes(outcomes)
        write_whole(self.path / "outcomes.json", content)
        files = manifest.files | {"outcomes.json": file_digest(content)}
        changes = {"outcomes_version": version, "recomputed": manifest.recomputed + 1, "files": files}
        write_whole(self.path / "manifest.json", manifest.model_copy(update=changes).to_bytes())
