"""What a launch tells its user: while it runs, and when it has ended."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from marketsim.experiments.planning import Estimate, Workload
from marketsim.store import Study


class Observer(Protocol):
    """What a launch tells its user, and how it asks for consent."""

    def planned(self, work: Workload, costs: Estimate, notices: list[str]) -> None: ...
    def agrees(self, at_stake: str, question: str) -> bool: ...
    def say(self, message: str) -> None: ...
    def progress(self, runs_ended: int, calls: int, usd_spent: float) -> None: ...


@dataclass
class Summary:
    work: Workload
    studies: list[Study] = field(default_factory=list)
    unfinished: dict[str, str] = field(default_factory=dict)  # Causes, by the run's name.
    finished: int = 0
    calls_bought: int = 0
    usd_spent: float = 0.0  # All that counts against the ceiling.
    usd_possibly_billed: float = 0.0  # The part of it that is the worst case of attempts without an answer.
    rest: Estimate | None = None  # This is what the unfinished runs would cost.
    tracking_failure: str | None = None
    log_file: Path | None = None  # A launch that was refused wrote nothing, and has no log.
