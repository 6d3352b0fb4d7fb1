"""What a plan will cost."""

from dataclasses import dataclass

from marketsim.config.llm import HostedProvider, LocalProvider
from marketsim.experiments.plan import Job, Plan, calls_by_tick
from marketsim.gateway import prices
from marketsim.gateway.ledger import Measured, Spending, read_spending, settings_key
from marketsim.llm.messages import Usage

# Until a model has given MEASURED_AFTER answers: figures typical of a small reasoning model at low effort.
ASSUMED_BYTES_PER_TOKEN = 4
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


def measured(job: Job, spending: Spending) -> Measured | None:
    totals = spending.measured.get(settings_key(job.remote)) if job.remote else None
    return totals if totals and totals.answers >= MEASURED_AFTER else None


def expected_usd(job: Job, spending: Spending) -> float:
    """For one call, with no discount for the provider's prompt cache."""
    if not job.remote:
        return 0.0
    usage = Usage(
        job.request_bytes // ASSUMED_BYTES_PER_TOKEN, output=min(ASSUMED_OUTPUT_TOKENS, job.remote.max_output_tokens)
    )
    if totals := measured(job, spending):
        tokens = round(job.request_bytes * totals.input_tokens / totals.request_bytes)
        usage = Usage(tokens, output=round(totals.output_tokens / totals.answers))
    return prices.cost(job.remote, usage) / prices.PICO


def worst_case_usd(job: Job) -> float:
    """For one call, answered at the first attempt."""
    return prices.worst_case(job.remote, job.request_bytes) / prices.PICO if job.remote else 0.0


def estimate(plan: Plan) -> Estimate:
    spending, gateway = read_spending(plan.workspace.spend), plan.studies[0].config.gateway
    buying = [job for job in plan.jobs if job.calls_to_buy]
    paid = [job for job in buying if isinstance(job.remote, HostedProvider)]
    calls_to_buy = sum(job.calls_to_buy for job in buying)
    at_once = min(
        [gateway.concurrency, *(job.remote.concurrency for job in buying if isinstance(job.remote, LocalProvider))]
    )
    rounds = max((len(calls_by_tick(job.config)) for job in {job.identity: job for job in buying}.values()), default=0)
    minutes = max(calls_to_buy / at_once, min(rounds, calls_to_buy)) * ASSUMED_LATENCY_S / 60
    return Estimate(
        studies=[study.config.study for study in plan.studies],
        runs=sum(study.runs for study in plan.studies),
        runs_to_do=len(plan.jobs),
        calls=sum(
            calls_by_tick(cell.config).total() * len(study.config.seed_list)
            for study in plan.studies
            for cell in study.config.chosen_cells.values()
        ),
        calls_to_buy=calls_to_buy,
        usd_expected=round(sum(job.calls_to_buy * expected_usd(job, spending) for job in paid), 6),
        usd_worst_case=round(sum(job.calls_to_buy * worst_case_usd(job) for job in paid), 6),
        usd_remaining=round(max(gateway.ceiling_usd - spending.charged / prices.PICO, 0), 6),
        token_profile=("measured" if all(measured(job, spending) for job in paid) else "assumed") if paid else None,
        minutes_calling=round(max(minutes, calls_to_buy / (gateway.requests_per_minute or float("inf"))), 1),
    )
