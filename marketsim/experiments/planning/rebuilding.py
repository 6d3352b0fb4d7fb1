"""Gives a finished run back what it did not save, by replaying it on free answers. It changes nothing on disk."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from marketsim.config.study import StudyConfig, code_among
from marketsim.data_files import declare
from marketsim.errors import InputError, described
from marketsim.experiments.planning.differences import replay_difference
from marketsim.experiments.planning.replay import replay
from marketsim.gateway import ResponseCache
from marketsim.gateway.stored_prompts import stored_prompt
from marketsim.kind import Run
from marketsim.kind.saved_run import TRANSCRIPT_COLUMNS, Rebuilt
from marketsim.messages import Answer, Request
from marketsim.store import Manifest, Study, Workspace
from marketsim.store.data_copies import saved_files
from marketsim.store.files import DamagedError
from marketsim.user_folders import use_folders, use_saved_files

_Row = tuple[int, int, str | None, str | None, str | None, str | None]


@dataclass(frozen=True)
class Rebuilder:
    """Where a run's answers and the user's own files are. It is plain data, so that a run can be pickled."""

    workspace: Workspace
    folders: tuple[str, ...]  # Those that the design was loaded from. A saved study has none, and brings its code.
    code: Mapping[str, str]
    data_digests: Mapping[str, str]

    @classmethod
    def of(cls, config: StudyConfig, workspace: Workspace) -> Self:
        return cls(workspace, config.search_path, code_among(config.inputs), config.data_digests)

    def use_own_files(self) -> None:
        if self.folders:
            use_folders(self.folders)
            return
        use_saved_files(saved_files(self.workspace, self.code, self.data_digests))
        declare(self.data_digests)

    def __call__(self, run: Run) -> Rebuilt:
        """A replay counts only if it gives every saved frame again, so what it adds belongs to the same run."""
        rows: list[_Row] = []

        def record(request: Request, answer: Answer) -> None:
            draw = request.draw
            rows.append((draw.tick, draw.slot, request.system, request.user, answer.text, answer.thoughts))

        try:
            self.use_own_files()
            replayed = replay(run.config, run.seed, self.workspace, record)
            obstacle = replay_difference(run.frames, {}, replayed, allow_new_columns=True)
        except Exception as error:  # Saved code may raise anything under a later release.
            obstacle = str(error) if isinstance(error, InputError) else f"its replay failed with {described(error)}"
        if obstacle is None:
            event_log = replayed.run.finished.event_log
            return Rebuilt(_transcripts(rows), event_log() if event_log else None)
        if not (manifest := Manifest.model_validate(run.manifest)).is_of_this_release:
            obstacle = f"{obstacle}; it was made by {manifest.made_by.partition(': ')[2]}"
        return Rebuilt(_transcripts(list(self._stored_rows(run))), obstacle=obstacle)

    def _stored_rows(self, run: Run) -> Iterator[_Row]:
        """A row without text for each answer that the cache does not hold, as for those of the mock."""
        if "provider" not in (decisions := run.frames.get("decisions", pd.DataFrame())):
            return
        asked = decisions[decisions["provider"].notna()]
        time = next((asked[name] for name in ("tick", "period") if name in asked), asked.index)
        slots = asked["slot"] if "slot" in asked else [0] * len(asked)
        with ExitStack() as held:
            try:
                exists = ResponseCache.exists(self.workspace.cache)
                cache = held.enter_context(closing(ResponseCache(self.workspace.cache))) if exists else None
            except DamagedError:  # The obstacle names the damage.
                cache = None
            for tick, slot, key in zip(time, slots, asked["cache_key"], strict=True):
                if cache is not None and isinstance(key, str) and (entry := cache.entry(key)):
                    answer = cache.get(key)
                    assert answer is not None
                    yield tick, slot, *stored_prompt(entry), answer.text, answer.thoughts
                else:
                    yield tick, slot, None, None, None, None


def _transcripts(rows: list[_Row]) -> pd.DataFrame:
    """The texts stay Python's own, since pandas' string type cannot hold every text that JSON can."""
    return pd.DataFrame(rows, columns=TRANSCRIPT_COLUMNS, dtype=object).astype({"tick": "int64", "slot": "int64"})


class ReplayingStudy(Study):
    """A study's saved results, whose runs can rebuild their books, transcripts and events."""

    def run(self, cell: str, seed: int) -> Run:
        rebuilder = Rebuilder(self.folder.workspace, (), self.design.code, self.design.data_digests)
        return replace(super().run(cell, seed), rebuild=rebuilder)
