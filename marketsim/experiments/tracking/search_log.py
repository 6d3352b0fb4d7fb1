"""The record of a fit's search, as an experiment of its own."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from marketsim.experiments.tracking.index import RECORD, Entry, Index, Record, now_ms
from marketsim.experiments.tracking.local import LocalIndex, open_database
from marketsim.experiments.tracking.server import ServerIndex
from marketsim.experiments.tracking.tracker import failure_text
from marketsim.hashing import digest
from marketsim.store.workspace import Workspace


def log_search(workspace: Workspace, uri: str | None, name: str, entries: Sequence[Entry]) -> str | None:
    """Returns why it failed, if it did. What is there already stays, and an earlier search of that name is hidden."""
    experiment = f"fit of {name}"  # No study can have a space in its name.
    try:
        if uri:
            _bring_in_step(ServerIndex(uri, experiment), entries)
        else:
            with closing(open_database(workspace.mlruns)) as database, database:
                _bring_in_step(LocalIndex(database, workspace.mlruns, experiment), entries)
    except Exception as error:  # MLflow, SQLite and the network have no class in common.
        return failure_text(error)
    return None


def _bring_in_step(index: Index, entries: Sequence[Entry]) -> None:
    wanted = {digest([one.key, one.params, one.metrics, one.steps])[:16]: one for one in entries}
    visible = [one for one in index.entries() if one.visible and one.record]
    present = {one.record.content: one for one in visible if one.record and one.whole and one.record.content in wanted}
    index.hide([one.run_id for one in visible if one not in present.values()])
    for order, (content, entry) in enumerate(wanted.items()):
        if content not in present:
            at_ms = now_ms() + order  # MLflow lists its rows by their time.
            record = Record(key=entry.key, name=entry.name, content=content, logged_ms=at_ms)
            tags = {**entry.tags, RECORD: record.model_dump_json()}
            index.add(replace(entry, tags=tags, start_ms=at_ms, end_ms=at_ms))
