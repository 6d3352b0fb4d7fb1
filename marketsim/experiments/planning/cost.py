"""What a plan will cost."""

import math
from dataclasses import dataclass

from marketsim.config.providers import EmbeddedProvider, LocalProvider, is_paid
from marketsim.experiments.planning.jobs import Demand, Job, calls_by_tick, total_calls
from marketsim.experiments.planning.workload import Plan
from marketsim.gateway import prices
from marketsim.gateway.ledger import Measured, Spending, read_spending, settings_key
from marketsim.messages import BYTES_PER_TOKEN, Usage

# Until a model has given MEASURED_AFTER answers: figures typical of a small reasoning model at low effort.
ASSUMED_OUTPUT_TOKENS = 400
ASSUMED_LATENCY_S = 3
MEASURED_AFTER = 20


@dataclass(frozen=True)
class Estimate:
    studies: list[str]
    runs: int
    runs_to_do: int
    calls: int  # Of all runs, before any sharing or cache hit.
    calls_to_buy: int
    usd_expected: float
    usd_worst_case: float
    usd_remaining: float
    token_profile: str | None  # "measured" or "assumed"; None if nothing is to pay for.
    minutes_calling: float


class Tariff:
    """What one call of a job costs, given what has been bought so far."""

    def __init__(self, spending: Spending) -> None:
        self._spending = spending
        self._keys: dict[int, str] = {}

    def is_measured(self, job: Job) -> bool:
        return all(self._measured(demand) or not is_paid(demand.provider) for demand in job.demands)

    def tokens_per_call(self, job: Job) -> float:
        return sum(demand.share * self._usage(demand).total for demand in job.demands)

    def expected_usd(self, job: Job, calls: int) -> float:
        """With no discount for the provider's prompt cache."""
        usd = sum(one.share * prices.expected_cost(one.provider, self._usage(one)) for one in job.demands) / prices.PICO
        tokens, llm = self.tokens_per_call(job), job.config.llm
        one_round = job.config.replaced_count / llm.batches  # A cap is checked between rounds.
        caps = [
            cap / each + one_round
            for cap, each in ((llm.usd_cap, usd), (llm.token_cap, tokens))
            if cap is not None and each
        ]
        return usd * min([calls, *caps])

    @staticmethod
    def worst_case_usd(job: Job, calls: int) -> float:
        """With every call answered at its first attempt."""
        return (
            calls
            * sum(one.share * prices.worst_case(one.provider, one.request_bytes) for one in job.demands)
            / prices.PICO
        )

    def _measured(self, demand: Demand) -> Measured | None:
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


def estimate(plan: Plan) -> Estimate:
    spending, gateway = read_spending(plan.workspace.spend), plan.studies[0].config.gateway
    tariff = Tariff(spending)
    buying = [job for job in plan.jobs if job.calls_to_buy]
    paid = [job for job in buying if job.paid]
    calls_to_buy = sum(job.calls_to_buy for job in buying)
    cells = {job.identity: job for job in buying}.values()
    providers = [one.provider for job in cells for one in job.demands]
    local = [one.concurrency for one in providers if isinstance(one, LocalProvider)]
    local += [1 for one in providers if isinstance(one, EmbeddedProvider)]  # A batch shares one processor.
    rounds = max((len(calls_by_tick(job.config)) for job in cells), default=0)
    waits = max(calls_to_buy / min([gateway.concurrency, *local]), min(rounds, calls_to_buy))
    tokens = sum(job.calls_to_buy * tariff.tokens_per_call(job) for job in buying)
    minutes = max(
        waits * ASSUMED_LATENCY_S / 60,
        calls_to_buy / (gateway.requests_per_minute or math.inf),
        tokens / (gateway.tokens_per_minute or math.inf),
    )
    return Estimate(
        studies=[study.config.study for study in plan.studies],
        runs=sum(study.runs for study in plan.studies),
        runs_to_do=len(plan.jobs),
        calls=sum(
            total_calls(cell.config) * len(study.config.seed_list)
            for study in plan.studies
            for cell in study.config.chosen_cells.values()
        ),
        calls_to_buy=calls_to_buy,
        usd_expected=round(sum(tariff.expected_usd(job, job.calls_to_buy) for job in paid), 6),
        usd_worst_case=round(sum(tariff.worst_case_usd(job, job.calls_to_buy) for job in paid), 6),
        usd_remaining=round(max(gateway.ceiling_usd - spending.charged / prices.PICO, 0), 6),
        token_profile=("measured" if all(map(tariff.is_measured, paid)) else "assumed") if paid else None,
        minutes_calling=round(minutes, 1),
    )
