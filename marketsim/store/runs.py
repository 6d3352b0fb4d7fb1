"""The folder of one run."""

import functools
import json
import os
from collections.abc import Callable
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
from marketsim.store.manifest import FRAMELESS_VERSION, Manifest
from marketsim.store.unsaved_frames import Frames, FramesOnRequest, frame_digests


def frame_file(frame: str) -> str:
    return "llm_decisions.parquet" if frame == "decisions" else f"{frame}.parquet"


def _frame_name(file: str) -> str:
    return "decisions" if file == frame_file("decisions") else Path(file).stem


def _saved_frames(manifest: Manifest) -> list[str]:
    return [_frame_name(file) for file in manifest.files if file.endswith(".parquet")]


def run_files(
    frames: Frames, settings: RunSettings, outcomes: Outcomes, manifest: Manifest, *, with_frames: bool
) -> tuple[dict[str, bytes], Manifest]:
    """The content of a run's folder, by the files' names, and the manifest that is among them."""
    config = f"seed: {manifest.seed}\n{_settings_yaml(settings.model_dump_json())}"
    files = {"config.yaml": config.encode(), "outcomes.json": json_bytes(outcomes)}
    unsaved = {} if with_frames else {name: frame for name, frame in frames.items() if name != "events"}
    files |= {frame_file(name): parquet_bytes(frame) for name, frame in frames.items() if name not in unsaved}
    added: dict[str, object] = {"files": {name: file_digest(content) for name, content in files.items()}}
    if unsaved:
        added |= {"format_version": FRAMELESS_VERSION, "frame_digests": frame_digests(unsaved)}
    manifest = manifest.model_copy(update=added)
    return {**files, "manifest.json": manifest.to_bytes()}, manifest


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

    def signature(self) -> str:
        """A digest of its files' names, sizes and times, which is had without opening any."""
        try:
            with os.scandir(self.path) as files:
                found = sorted((file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in files)
        except OSError:
            return ""
        return file_digest(ascii(found).encode())[:16]

    def damage(self, manifest: Manifest | None = None) -> str | None:
        """How the files differ from the digests in the manifest, if they do. It is read unless it is given.

        A failing disk changes no signature. So this changes that of a damaged run, and the next launch looks at it.
        """
        if damage := self._damage(manifest):
            with suppress(OSError):
                os.utime(self.path / "manifest.json")
        return damage

    def _damage(self, manifest: Manifest | None) -> str | None:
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

    def must_rebuild(self, frame: str) -> bool:
        return not (self.path / frame_file(frame)).exists() and frame in self.manifest().frame_digests

    def load(self, all_frames: Callable[["RunFolder"], Frames]) -> Run:
        """If the run has unsaved frames, `all_frames` is called when the first frame is asked for."""
        if damage := self.damage():
            raise DamagedError(f"{self.path} is damaged: {damage}; launch the study again, which redoes the run")
        manifest = self.manifest()
        frames: Frames
        if manifest.frame_digests:
            names = [*manifest.frame_digests, *_saved_frames(manifest)]
            frames = FramesOnRequest(names, functools.partial(all_frames, self))
        else:
            frames = self.frames(manifest)
        run_class = load_kind(manifest.kind).run_class
        return run_class(frames, self.typed_settings(manifest), self.seed, self.outcomes(), manifest.content())

    def typed_settings(self, manifest: Manifest) -> RunSettings:
        settings: RunSettings = as_saved(load_kind(manifest.kind).settings, self.settings())
        return settings

    def frames(self, manifest: Manifest) -> dict[str, pd.DataFrame]:
        """Those that it saved. `Study.frames` also gives the others."""
        return {name: self.frame(name) for name in _saved_frames(manifest)}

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
