"""The little of a saved run that stays in memory during a launch: about a kilobyte."""

import functools
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from marketsim.experiments.planning.paid_runs import was_paid_for
from marketsim.kind import Outcomes
from marketsim.store import Manifest, RunFolder


class Traits(NamedTuple):
    """What the runs of a cell mostly have in common."""

    identity: str  # This is the one that it has under the installed release.
    made_by: str | None  # The other release that made it, if one did.
    outcomes_version: str
    outcome_names: tuple[str, ...]
    providers: tuple[str, ...]
    returned_models: tuple[tuple[str, str], ...]  # Each pairs a model with a name that it answered under.
    warnings: tuple[str, ...]
    was_paid_for: bool
    has_frames: bool
    has_events: bool


class Pairing(NamedTuple):
    """The outcomes that compare a run with its control."""

    control: str  # The control's `run_id`, or its identity if it is free, and so follows from that and the seed.
    outcomes: tuple[tuple[str, float | None], ...]


class RunSummary(NamedTuple):
    run_id: str
    recomputed: int
    valid_rate: float | None
    signature: str  # That of its folder, when its files were known to be whole.
    traits: Traits
    outcome_values: bytes  # Doubles, in the order of `traits.outcome_names`.
    pairing: Pairing | None = None

    @classmethod
    def of(cls, manifest: Manifest, outcomes: Outcomes, signature: str, identity: str | None = None) -> Self:
        traits = Traits(
            identity or str(manifest.identity),
            None if manifest.is_of_this_release else manifest.made_by,
            manifest.outcomes_version,
            tuple(outcomes),
            tuple(manifest.providers),
            tuple((model, name) for model, names in manifest.returned_models.items() for name in names),
            tuple(manifest.warnings),
            was_paid_for(manifest, None),
            not manifest.frame_digests,
            "events.parquet" in manifest.files,
        )
        values = np.array(list(outcomes.values()), np.float64).tobytes()
        return cls(manifest.run_id, manifest.recomputed, manifest.llm_valid_rate, signature, shared(traits), values)

    @classmethod
    def read(cls, run: RunFolder, identity: str | None = None) -> Self | None:
        """Returns None if any file of the run is damaged."""
        signature = run.signature()  # It is taken first, so that no later change can pass for whole.
        return cls.of(manifest, run.outcomes(), signature, identity) if (manifest := run.whole_manifest()) else None

    @property
    def stamp(self) -> str:
        """It differs whenever the run's folder does."""
        return f"{self.run_id}/{self.traits.outcomes_version}" + (f"/{self.recomputed}" if self.recomputed else "")


@functools.lru_cache(maxsize=4096)
def shared(traits: Traits) -> Traits:
    """Equal ones become one object."""
    return traits


CurrentRuns = Mapping[tuple[str, int], RunSummary]
"""A study's runs that are not outdated, by cell and seed."""
