"""What a launch has to do, worked out from what is on disk. Planning changes nothing."""

from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from marketsim.config.llm import HostedProvider, RemoteProvider, ServerProvider
from marketsim.config.run import RunConfig
from marketsim.config.study import Config
from marketsim.errors import InputError
from marketsim.experiments.identity import cell_identity
from marketsim.gateway import probation
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.call import Call
from marketsim.hashing import digest
from marketsim.llm.messages import Request
from marketsim.llm.prompts import example_request
from marketsim.llm.validation import Verdict
from marketsim.simulation.run import Simulation
from marketsim.store.runs import RunFolder
from marketsim.store.studies import StudyFolder
from marketsim.store.workspace import Workspace


@dataclass
class Job:
    """A run that is still to do."""

    number: int
    study: str
    cell: str
    seed: int
    config: RunConfig
    identity: str
    with_events: bool
    request_bytes: int = 0
    calls_to_buy: int = 0
    paid_before: bool = False  # It had finished with bought answers, and is now outdated.

    @property
    def name(self) -> str:
        return f"{self.study}/{self.cell}/seed{self.seed:04d}"

    @property
    def remote(self) -> RemoteProvider | None:
        provider = self.config.provider
        return provider if self.config.calls_model and isinstance(provider, ServerProvider) else None


@dataclass
class StudyPlan:
    config: Config
    folder: StudyFolder
    identities: dict[str, str]
    current: dict[tuple[str, int], dict[str, Any]]  # Manifests, by cell and seed.
    outdated: list[RunFolder]
    jobs: list[Job]

    @property
    def runs(self) -> int:
        return len(self.config.chosen_cells) * len(self.config.seed_list)

    def complete_seeds(self) -> list[int]:
        cells = self.config.chosen_cells
        counts = Counter(seed for cell, seed in self.current if cell in cells)
        return sorted(seed for seed, count in counts.items() if count == len(cells))


@dataclass
class Plan:
    workspace: Workspace
    studies: list[StudyPlan]
    invalid_so_far: str | None = None  # Why the stored answers of the unfinished runs forbid buying more.

    @property
    def jobs(self) -> list[Job]:
        return [job for study in self.studies for job in study.jobs]


@dataclass
class Replay:
    missed: list[Request]  # The first round that the cache cannot answer whole; empty if the run ended.
    stored_in_round: int = 0
    verdicts: list[Verdict] = field(default_factory=list)


def calls_by_tick(config: RunConfig) -> Counter[int]:
    calls: Counter[int] = Counter()
    for batch in range(min(config.llm.batches, config.replaced_count) if config.calls_model else 0):
        calls.update(
            dict.fromkeys(config.decision_ticks(batch), len(range(batch, config.replaced_count, config.llm.batches)))
        )
    return calls


def make_plan(configs: list[Config], workspace: Workspace) -> Plan:
    plan = Plan(workspace, [_plan_study(config, workspace) for config in configs])
    for number, job in enumerate(plan.jobs):
        job.number = number
    _count_purchases(plan)
    return plan


def replay(simulation: Simulation, workspace: Workspace) -> Replay:
    """Runs a new simulation for as long as the cache can answer."""
    provider, found = simulation.config.provider, Replay(simulation.advance())
    if not (isinstance(provider, ServerProvider) and ResponseCache.exists(workspace.cache)):
        return found
    with closing(ResponseCache(workspace.cache)) as cache:
        while found.missed:
            stored = [
                (request, answer) for request in found.missed if (answer := cache.get(Call(provider, request).key))
            ]
            found.verdicts += [
                request.judge(answer) for request, answer in stored[: probation.ANSWERS - len(found.verdicts)]
            ]
            if len(stored) < len(found.missed):
                found.stored_in_round = len(stored)
                break
            found.missed = simulation.advance([answer for _, answer in stored])
    return found


def _plan_study(config: Config, workspace: Workspace) -> StudyPlan:
    folder = StudyFolder(workspace, config.study)
    plan = StudyPlan(
        config, folder, {name: cell_identity(cell.config) for name, cell in config.cells.items()}, {}, [], []
    )
    wanted = {(cell, seed) for cell in config.chosen_cells for seed in config.seed_list}
    providers = {cell.config.provider.name for cell in config.cells.values() if cell.config.calls_model}
    paid = set()
    for run in folder.runs():
        manifest = run.whole_manifest()
        if manifest and config.name and (foreign := set(manifest["providers"]) - providers):
            raise InputError(
                f"the study {config.study} holds runs from provider={foreign.pop()}, which this launch does not use; "
                "give it another name="
            )
        lacks_events = (
            config.output.events and (run.cell, run.seed) in wanted and not (run.path / "events.parquet").exists()
        )
        if manifest and manifest["identity"] == plan.identities.get(run.cell) and not lacks_events:
            plan.current[run.cell, run.seed] = manifest
        else:
            plan.outdated.append(run)
            if not manifest or manifest["price_assumptions"]:
                paid.add((run.cell, run.seed))
    plan.jobs = [
        Job(0, config.study, name, seed, cell.config, plan.identities[name], config.output.events)
        for seed in config.seed_list
        for name, cell in config.chosen_cells.items()
        if (name, seed) not in plan.current
    ]
    for job in plan.jobs:
        job.paid_before = (job.cell, job.seed) in paid and isinstance(job.remote, HostedProvider)
    return plan


def _count_purchases(plan: Plan) -> None:
    """Leaves out what the cache holds, and counts once the rounds that cells share until a shock parts them."""
    counted: set[tuple[str, int, int]] = set()
    verdicts: dict[RemoteProvider, list[Verdict]] = defaultdict(list)
    cells: dict[str, tuple[int, list[tuple[int, int, str]]]] = {}
    for job in plan.jobs:
        if not (provider := job.remote):
            continue
        if job.identity not in cells:
            cells[job.identity] = Call(provider, example_request(job.config)).size, _rounds(job.config)
        job.request_bytes, rounds = cells[job.identity]
        found = _probe(job, plan.workspace)
        first_missed = 0 if found is None else found.missed[0].draw.tick if found.missed else job.config.market.ticks
        for tick, calls, history in rounds:
            if tick >= first_missed and (history, job.seed, tick) not in counted:
                counted.add((history, job.seed, tick))
                job.calls_to_buy += calls - (found.stored_in_round if found and tick == first_missed else 0)
        if found and job.calls_to_buy:
            verdicts[provider] += found.verdicts
    for provider, judged in verdicts.items():
        cause = probation.failure(provider, judged, plan.studies[0].config.gateway.min_valid_rate)
        plan.invalid_so_far = plan.invalid_so_far or cause


def _probe(job: Job, workspace: Workspace) -> Replay | None:
    if not ResponseCache.exists(workspace.cache):
        return None
    try:
        return replay(Simulation(job.config, job.seed), workspace)
    except InputError:
        raise
    except Exception:  # The run itself will fail in the same way, and is named then.
        return None


def _rounds(config: RunConfig) -> list[tuple[int, int, str]]:
    """Each round's tick, its calls, and a digest of all the settings that have had an effect by then."""
    settings = config.result_settings()
    shocks = settings.pop("shocks")
    calm = digest(settings)
    return [
        (tick, calls, digest([calm, [shock for shock in shocks if shock["tick"] <= tick]]))
        for tick, calls in calls_by_tick(config).items()
    ]
