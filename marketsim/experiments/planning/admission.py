"""Starts a seed only if it can be paid for whole, so that a ceiling leaves complete pairs and not fragments."""

from collections import defaultdict

from marketsim.experiments.planning.cost import CostModel
from marketsim.experiments.planning.jobs import Job
from marketsim.experiments.planning.workload import Workload
from marketsim.gateway.gateway import Status
from marketsim.gateway.ledger import Spending
from marketsim.gateway.prices import PICO

MARGIN = 0.1
"""Seeds that run side by side would all be cut short by one overrun, so together they must leave this much spare."""


class Admission:
    """Decides which waiting seed may start buying answers, for all of its cells at once.

    A seed fits if its expected cost and that of the seeds under way stay below the ceiling. A study with no complete
    seed may start one regardless, when nothing else is under way, since the ceiling itself still holds.
    """

    def __init__(self, work: Workload, jobs: list[Job]) -> None:
        seeds: dict[tuple[int, str], list[Job]] = defaultdict(list)
        for job in jobs:
            seeds[job.seed, job.study].append(job)
        # The studies of a sweep take turns, seed by seed.
        self.waiting = [seeds[key] for key in sorted(seeds, key=lambda key: key[0])]
        self._ceiling_usd = work.studies[0].config.gateway.ceiling_usd
        self._under_way: dict[int, Job] = {}
        self._owed_a_seed = {study.config.study for study in work.studies if not study.complete_seeds()}

    def admit(self, status: Status) -> list[Job]:
        """The jobs of the next seed that fits; none if no seed does now."""
        spending = status.spending or Spending()
        costs = CostModel(spending)

        def still_to_pay(job: Job) -> float:
            # An assumed price can be far too low, so it is not trusted with more than one seed at a time.
            trusted = costs.is_measured(job.calls) or not self._under_way
            calls = max(job.calls_to_buy - status.bought[job.number], 0)
            return (costs.expected_usd if trusted else costs.worst_case_usd)(job.calls, calls)

        left = max(self._ceiling_usd - spending.charged / PICO, 0)
        promised, factor = sum(map(still_to_pay, self._under_way.values())), 1 + MARGIN if self._under_way else 1
        for index, seed in enumerate(self.waiting):
            usd = sum(map(still_to_pay, seed))
            last_reservation = max(costs.worst_case_usd(job.calls, 1) for job in seed)
            fits = not usd or (promised + usd) * factor + last_reservation <= left
            if fits or (seed[0].study in self._owed_a_seed and not self._under_way):
                self._owed_a_seed.discard(seed[0].study)
                self._under_way |= {job.number: job for job in seed}
                return self.waiting.pop(index)
        return []

    def ended(self, job: Job) -> None:
        self._under_way.pop(job.number, None)
