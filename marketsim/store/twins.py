"""`twins.json`: the outcomes of the free twins that adjust a study's hypotheses."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from marketsim.hashing import digest
from marketsim.store.files import DamagedError, json_bytes, read_record, write_whole
from marketsim.store.frozen_plan import FrozenPlan

FORMAT_VERSION = 1
TWINS = "twins.json"


class TwinKey(NamedTuple):
    cell: str
    policy: str | None
    outcome: str
    seed: int  # The study's.


class TwinOutcomes(BaseModel):
    """Both lists come from one release, so their means have the same expectation whatever a later one changes."""

    on_seed: list[float | None]  # One for each redraw.
    on_free_seeds: list[float | None]  # No other seed of the study shares these free seeds.
    release: str


Twins = Mapping[TwinKey, TwinOutcomes]


class _Entry(TwinOutcomes):
    cell: str
    policy: str | None
    outcome: str
    seed: int


class _File(BaseModel):
    format_version: int = FORMAT_VERSION
    plan_hash: str
    checksum: str
    twins: list[_Entry]


def read_twins(folder: Path, plan: FrozenPlan | None) -> dict[TwinKey, TwinOutcomes]:
    """`folder` is the study's. Twins that were made for an earlier plan, such as a rehearsal's, do not count."""
    if not (plan and plan.adjust and (path := folder / TWINS).exists()):
        return {}
    saved = read_record(_File, path.read_bytes(), FORMAT_VERSION, path)
    twins = {
        TwinKey(one.cell, one.policy, one.outcome, one.seed): TwinOutcomes(
            on_seed=one.on_seed, on_free_seeds=one.on_free_seeds, release=one.release
        )
        for one in saved.twins
    }
    if twins_digest(twins) != saved.checksum:
        raise DamagedError(f"{path} is damaged: it does not have its checksum; launch the study again")
    return twins if saved.plan_hash == plan.hash else {}


def readable_twins(folder: Path, plan: FrozenPlan | None) -> dict[TwinKey, TwinOutcomes]:
    """Twins are free, so a launch makes them again if their file is damaged."""
    try:
        return read_twins(folder, plan)
    except DamagedError:
        return {}


def write_twins(folder: Path, plan: FrozenPlan, twins: Twins) -> None:
    entries = [_Entry(**key._asdict(), **dict(outcomes)) for key, outcomes in twins.items()]
    saved = _File(plan_hash=plan.hash, checksum=twins_digest(twins), twins=entries)
    write_whole(folder / TWINS, json_bytes(saved.model_dump(mode="json")))


def twins_digest(twins: Twins) -> str:
    return digest([[*key, one.on_seed, one.on_free_seeds] for key, one in twins.items()])
