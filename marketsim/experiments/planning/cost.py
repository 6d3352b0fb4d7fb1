"""What a launch is expected to cost, and what it would cost at worst."""

import math
from dataclasses import dataclass

from marketsim.config.providers import EmbeddedProvider, LocalProvider, is_paid
from marketsim.config.study import GatewaySettings
from marketsim.experiments.planning.jobs import CallProfile, Demand, Job
from marketsim.experiments.planning.workload import Workload
from marketsim.gateway import prices
from marketsim.gateway.ledger import Spending, TokenTotals, read_spending, settings_key
from marketsim.kind import kind_of
from marketsim.messages import BYTES_PER_TOKEN, Usage

# These are typical of a small reasoning model at low effort, and hold until a model has given MEASURED_AFTER answers.
ASSUMED_OUTPUT_TOKENS = 400
ASSUMED_LATENCY_S = 3
MEASURED_AFTER = 20


@dataclass(frozen=True)
class Estimate:
    studies: list[str]
    runs: int
    runs_to_do: int
    calls: int  # This counts all runs, before any sharing or cache hit.
    calls_to_buy: int
    usd_expected: float
    usd_worst_case: float
    usd_remaining: float
    token_profile: str | None  # "measured" or "assumed"; None if nothing is to pay for.
    minutes_calling: float
    deterministic: bool = False  # Whether no study has any chance in it.
    twin_runs: int = 0  # At most this many free runs are still to be made for `adjust`.


class CostModel:
    """What the calls of a run cost, judging by what has been bought so far."""

    def __init__(self, spending: Spending) -> None:
        self._spending = spending
        self._keys: dict[int, str] = {}

    def is_measured(self, calls: CallProfile) -> bool:
        return all(self._measured(demand) or not is_paid(demand.provider) for demand in calls.demands)

    def tokens_per_call(self, calls: CallProfile) -> float:
        return sum(demand.share * self._usage(demand).total for demand in calls.demands)

    def expected_usd(self, calls: CallProfile, count: int) -> float:
        """The cost of that many such calls, with no discount for the provider's prompt cache."""
        usd = (
            sum(one.share * prices.expected_cost(one.provider, self._usage(one)) for one in calls.demands) / prices.PICO
        )
        caps = [
            cap / each + calls.largest_round  # A cap is checked between rounds.
            for cap, each in ((calls.usd_cap, usd), (calls.token_cap, self.tokens_per_call(calls)))
            if cap is not None and each
        ]
        return usd * min([count, *caps])

    @staticmethod
    def worst_case_usd(calls: CallProfile, count: int) -> float:
        """The most that they cost if each is answered at its first attempt."""
        each = sum(one.share * prices.worst_case(one.provider, one.request_bytes) for one in calls.demands)
        return count * each / prices.PICO

    def _measured(self, demand: Demand) -> TokenTotals | None:
        if id(demand) not in self._keys:  # The jobs of a cell share their demands.
            self._keys[id(demand)] = settings_key(demand.provider)
        totals = self._spending.measured.get(self._keys[id(demand)])
        return totals if totals and totals.answers >= MEASURED_AFTER else None

    def _usage(self, demand: Demand) -> Usage:
        if totals := self._measured(demand):
            tokens = round(demand.request_bytes * totals.input_tokens / totals.request_bytes)
            return Usage(tokens, output=round(totals.output_tokens / totals.answers))
        output = min(ASSUMED_OUTPUT_TOKENS, demand.provider.max_output_tokens)
        return Usage(demand.request_bytes // BYTES_PER_TOKEN, output=output)


def estimate(work: Workload) -> Estimate:
    spending, gateway = read_spending(work.workspace.spend), work.studies[0].config.gateway
    costs = CostModel(spending)
    buying = [job for job in work.jobs if job.calls_to_buy]
    paid = [job for job in buying if job.calls.cost_money]
    return Estimate(
        studies=[study.config.study for study in work.studies],
        runs=sum(study.runs for study in work.studies),
        runs_to_do=len(work.jobs),
        calls=sum(
            sum(study.expected_calls[cell].by_tick.values()) * len(study.config.seed_list)
            for study in work.studies
            for cell in study.config.chosen_cells
        ),
        calls_to_buy=sum(job.calls_to_buy for job in buying),
        usd_expected=round(sum(costs.expected_usd(job.calls, job.calls_to_buy) for job in paid), 6),
        usd_worst_case=round(sum(costs.worst_case_usd(job.calls, job.calls_to_buy) for job in paid), 6),
        usd_remaining=round(max(gateway.ceiling_usd - spending.charged / prices.PICO, 0), 6),
        token_profile=("measured" if all(costs.is_measured(job.calls) for job in paid) else "assumed")
        if paid
        else None,
        minutes_calling=round(_minutes_calling(buying, gateway, costs), 1),
        deterministic=all(kind_of(study.config.run).deterministic for study in work.studies),
        twin_runs=sum(study.twin_work.runs for study in work.studies),
    )


def _minutes_calling(buying: list[Job], gateway: GatewaySettings, costs: CostModel) -> float:
    calls = sum(job.calls_to_buy for job in buying)
    profiles = {job.identity: job.calls for job in buying}.values()
    providers = [one.provider for profile in profiles for one in profile.demands]
    at_once = [gateway.concurrency, *(one.concurrency for one in providers if isinstance(one, LocalProvider))]
    at_once += [1 for one in providers if isinstance(one, EmbeddedProvider)]  # A batch shares one processor.
    waits = max(calls / min(at_once), min(max((profile.rounds for profile in profiles), default=0), calls))
    tokens = sum(job.calls_to_buy * costs.tokens_per_call(job.calls) for job in buying)
    return max(
        waits * ASSUMED_LATENCY_S / 60,
        calls / (gateway.requests_per_minute or math.inf),
        tokens / (gateway.tokens_per_minute or math.inf),
    )
