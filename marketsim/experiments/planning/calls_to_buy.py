"""How many calls each job will have to buy."""

from collections import Counter
from typing import NamedTuple

from marketsim.config.providers import RemoteProvider
from marketsim.config.run import RunConfig
from marketsim.errors import InputError
from marketsim.experiments.planning.jobs import Demand, Job, calls_by_tick
from marketsim.experiments.planning.replay import Replay, replay
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.call import Call
from marketsim.gateway.validity import FirstAnswers
from marketsim.hashing import digest
from marketsim.llm.prompt_checks import longest_request
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace


class _Round(NamedTuple):
    tick: int
    calls: float
    history: str  # A digest of all the settings that have had an effect by then.


def count_purchases(jobs: list[Job], workspace: Workspace) -> FirstAnswers:
    """Leaves out what the cache holds, and counts once the rounds that cells share until a shock parts them.

    Returns the verdicts on the stored answers of the jobs that have more to buy.
    """
    counted: set[tuple[str, int, int]] = set()
    first_answers = FirstAnswers()
    cells: dict[tuple[str, str], tuple[tuple[Demand, ...], list[_Round]]] = {}
    for job in sorted(jobs, key=lambda job: job.seed):
        if (job.study, job.cell) not in cells:
            cells[job.study, job.cell] = demands_of(job.config), _rounds(job.config)
        job.demands, rounds = cells[job.study, job.cell]
        if not job.demands:
            continue
        found, to_buy = _probe(job, workspace), 0.0
        first_missed = 0 if found is None else found.round[0].draw.tick if found.round else job.config.market.ticks
        for tick, calls, history in rounds:
            if tick >= first_missed and (history, job.seed, tick) not in counted:
                counted.add((history, job.seed, tick))
                to_buy += found.misses if found and tick == first_missed else calls
        job.calls_to_buy = round(to_buy)
        for request, answer in found.stored if found and job.calls_to_buy else ():
            first_answers.record(request, answer)
    return first_answers


def demands_of(config: RunConfig) -> tuple[Demand, ...]:
    traders = _called_traders(config)
    calls = {cohort: Call(longest_request(config, config.providers[cohort])) for cohort in traders}
    return tuple(Demand(call.provider, traders[cohort] / traders.total(), call.size) for cohort, call in calls.items())


def _called_traders(config: RunConfig) -> Counter[str | None]:
    providers = config.providers
    return Counter(name for name in config.cohort_by_rank() if isinstance(providers.get(name), RemoteProvider))


def _probe(job: Job, workspace: Workspace) -> Replay | None:
    if not ResponseCache.exists(workspace.cache):
        return None
    try:
        return replay(Simulation(job.config, job.seed), workspace)
    except InputError:
        raise
    except Exception:  # The run itself will fail in the same way, and is named then.
        return None


def _rounds(config: RunConfig) -> list[_Round]:
    if not (called := _called_traders(config).total()):
        return []
    settings = config.result_settings()
    shocks = settings.pop("shocks")
    calm = digest(settings)
    return [
        _Round(tick, calls * called / config.replaced_count, digest([calm, [s for s in shocks if s["tick"] <= tick]]))
        for tick, calls in calls_by_tick(config).items()
    ]
