"""A run that is still to do, and the calls that it will make."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from marketsim.config.providers import RemoteProvider, is_paid
from marketsim.config.run_settings import RunSettings
from marketsim.gateway.call import Call
from marketsim.kind import ExpectedCalls


class Demand(NamedTuple):
    """One provider's part in a run's calls."""

    provider: RemoteProvider
    share: float  # This is its share of the calls that the mock or a library does not answer.
    request_bytes: int


@dataclass(frozen=True)
class CallProfile:
    """The calls of any one run of a cell."""

    total: int = 0  # It leaves out those that the mock or a library answers.
    rounds: int = 0
    largest_round: int = 0
    demands: tuple[Demand, ...] = ()  # It is empty if the run waits for no server.
    token_cap: int | None = None
    usd_cap: float | None = None

    @classmethod
    def of(cls, expected: ExpectedCalls) -> Self:
        calls, sizes = [(Call(request), share) for request, share in expected.examples], expected.by_tick.values()
        called_share = sum(share for _, share in calls)
        demands = tuple(Demand(call.provider, share / called_share, call.size) for call, share in calls)
        total = round(sum(sizes) * called_share)
        return cls(total, len(sizes), max(sizes, default=0), demands, expected.token_cap, expected.usd_cap)

    @property
    def cost_money(self) -> bool:
        return any(is_paid(demand.provider) for demand in self.demands)


class TwinWork(NamedTuple):
    """The free runs that `adjust` still needs in a study."""

    is_due: bool = False  # The coefficients may be due although no hypothesis needs a run for them.
    runs: int = 0  # It is an upper bound until the coefficients are known.
    is_put_off: bool = False  # A short dry run with the mock does not wait for them.


class PaidRun(NamedTuple):
    """A run that had finished with bought answers, and is now outdated."""

    in_place: bool  # It is false once a launch has moved the run aside.
    made_by: str | None  # The version is not known if the manifest is damaged.


class Control(NamedTuple):
    """A cell that is another's control, and whose runs are free."""

    config: RunSettings
    identity: str


@dataclass(slots=True)
class Job:
    number: int
    study: str
    cell: str
    seed: int
    config: RunSettings
    identity: str
    with_events: bool
    calls: CallProfile
    calls_to_buy: int = 0
    paid_before: PaidRun | None = None
    with_frames: bool = True
    control: Control | None = None

    @property
    def name(self) -> str:
        return f"{self.study}/{self.cell}/seed{self.seed:04d}"

    @property
    def waits_for_a_server(self) -> bool:
        return bool(self.calls.demands)
