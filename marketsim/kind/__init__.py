"""The interface of a kind of experiment. docs/architecture.md shows how to add one."""

from marketsim.kind.interface import Comparison, FrameReader, Kind
from marketsim.kind.loading import kind_of, load_kind
from marketsim.kind.measure import NO_UNIT, Measure
from marketsim.kind.running import ExpectedCalls, Finished, Outcomes, Rounds, RunInProgress
from marketsim.kind.saved_run import Run

__all__ = [
    "NO_UNIT", "Comparison", "ExpectedCalls", "Finished", "FrameReader", "Kind", "Measure", "Outcomes", "Rounds", "Run",
    "RunInProgress", "kind_of", "load_kind",
]  # fmt: skip
