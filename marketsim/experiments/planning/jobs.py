"""A run that is still to do, and the calls that it will make."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from marketsim.config.providers import RemoteProvider, is_paid
from marketsim.config.run import RunConfig


class Demand(NamedTuple):
    """One provider's part in a run's calls."""

    provider: RemoteProvider
    share: float  # Of the calls that are not answered for free.
    request_bytes: int


class PaidRun(NamedTuple):
    """A run that had finished with bought answers, and is now outdated."""

    in_place: bool  # False once a launch has moved it aside.
    made_by: str | None  # The version, unless the manifest is damaged.


@dataclass(slots=True)
class Job:
    number: int
    study: str
    cell: str
    seed: int
    config: RunConfig
    identity: str
    with_events: bool
    demands: tuple[Demand, ...] = ()  # Empty if it waits for nothing.
    calls_to_buy: int = 0
    paid_before: PaidRun | None = None

    @property
    def name(self) -> str:
        return f"{self.study}/{self.cell}/seed{self.seed:04d}"

    @property
    def paid(self) -> bool:
        return any(is_paid(demand.provider) for demand in self.demands)


def calls_by_tick(config: RunConfig) -> dict[int, int]:
    """In the order of time. Caps on tokens or USD may end the calls sooner."""
    llm, calls = config.llm, Counter[int]()
    for batch in range(min(llm.batches, config.replaced_count) if config.calls_model else 0):
        calls.update(dict.fromkeys(config.decision_ticks(batch), len(range(batch, config.replaced_count, llm.batches))))
    capped, left = {}, calls.total() if llm.decision_cap is None else llm.decision_cap
    for tick in sorted(calls):
        if left:
            capped[tick] = min(calls[tick], left)
            left -= capped[tick]
    return capped


def total_calls(config: RunConfig) -> int:
    return sum(calls_by_tick(config).values())
