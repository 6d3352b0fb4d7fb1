"""Simulates an unpacked replication package again, and compares the result with what it published."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marketsim.config.study import StudyConfig
from marketsim.data_files import declare
from marketsim.errors import InputError
from marketsim.experiments.launch import Observer, Summary, launch
from marketsim.experiments.planning.differences import table_difference, without_new_columns
from marketsim.experiments.replication.exporting import FORMAT_VERSION
from marketsim.gateway.cache_export import import_entries
from marketsim.hashing import file_sha256
from marketsim.release import release_digest
from marketsim.store import Manifest, SavedDesign
from marketsim.store.files import read_parquet, require_format, write_whole
from marketsim.store.studies import Study
from marketsim.store.twins import read_twins
from marketsim.store.workspace import Workspace
from marketsim.user_folders import use_folders


class UnpackedPackage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if not all((self.folder / name).is_file() for name in ("package.json", "SHA256SUMS")):
            raise InputError(f"{folder} is not the folder of a replication package; unpack the zip file, and name that")

    def damage(self) -> Iterator[str]:
        for line in (self.folder / "SHA256SUMS").read_text("utf-8").splitlines():
            expected, _, name = line.partition("  ")
            if not (self.folder / name).is_file():
                yield f"{name} is missing"
            elif file_sha256(self.folder / name) != expected:
                yield f"{name} does not have the checksum in SHA256SUMS"

    def config(self) -> StudyConfig:
        """The published study, with buying switched off."""
        require_format(self._facts()["format_version"], FORMAT_VERSION, self.folder)
        search_path = (str(self.folder / "inputs/code"),)
        use_folders(search_path)
        config = SavedDesign.read(self.folder / "study/design.json").config()
        declare(config.data_digests)
        return config.model_copy(
            update={
                "name": config.study,
                "seeds": tuple(sorted({seed for _, seed in self._runs()})),
                "only": None,
                "search_path": search_path,
                "gateway": config.gateway.model_copy(update={"replay_only": True}),
                "output": config.output.model_copy(update={"events": False}),
            }
        )

    def rebuild(self, observer: Observer) -> Summary:
        """It launches into a `results/` of the package's own, whatever lies above it."""
        config, workspace = self.config(), Workspace(self.folder)
        workspace.create()
        import_entries(workspace.cache, self.folder / "cache.jsonl")
        if (self.folder / "inputs/library").exists():
            shutil.copytree(self.folder / "inputs/library", workspace.results / "library", dirs_exist_ok=True)
        write_whole(workspace.runs / config.study / "plan.json", (self.folder / "study/plan.json").read_bytes())
        return launch([config], workspace, observer, only=self._runs())

    def other_release(self) -> str | None:
        """The version whose source the package holds, unless that is the one which is running."""
        if self._facts().get("release") == release_digest():
            return None
        path = min(self.folder.glob("study/*/seed*/manifest.json"))
        return Manifest.read(path.read_bytes(), path).made_by

    def differences(self, rebuilt: Study) -> Iterator[str]:
        """Another machine's sums may differ in their last digits."""
        from marketsim.analysis.inference.effects import effects_table

        published = {name: read_parquet(self.folder / f"study/{name}.parquet") for name in ("outcomes", "effects")}
        fresh = {"outcomes": rebuilt.outcomes, "effects": rebuilt.effects}
        if self.other_release():
            outcomes = without_new_columns(rebuilt.outcomes, published["outcomes"])
            effects = rebuilt.effects
            if len(outcomes.columns) < len(rebuilt.outcomes.columns):  # New outcomes add contrasts to those adjusted.
                effects = effects_table(outcomes, rebuilt.config, rebuilt.plan, read_twins(rebuilt.path, rebuilt.plan))
            fresh = {"outcomes": outcomes, "effects": without_new_columns(effects, published["effects"])}
        slack = rebuilt.kind.tolerance
        for name in published:
            if difference := table_difference(published[name], fresh[name], tolerance=1e-9, slack=slack):
                yield f"study/{name}.parquet, {difference}"

    def _facts(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "package.json").read_bytes()))

    def _runs(self) -> set[tuple[str, int]]:
        table = read_parquet(self.folder / "study/outcomes.parquet", ["cell", "seed"])
        return set(zip(table["cell"], table["seed"].tolist(), strict=True))
