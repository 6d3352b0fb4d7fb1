"""Work in the calling process, through the same cache and ceiling as a launch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from marketsim.config.providers import Provider, RemoteProvider, answer_settings
from marketsim.config.run import RunConfig
from marketsim.config.study import GatewaySettings
from marketsim.errors import UnfinishedError
from marketsim.experiments.launch.preflight import obtain_access
from marketsim.experiments.planning.replay import replay
from marketsim.gateway import validity
from marketsim.gateway.gateway import Gateway
from marketsim.hashing import digest
from marketsim.llm.request import Answer, Request
from marketsim.llm.validation import Verdict
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace

PROGRESS_EVERY_S = 30.0

# Each call has a gateway of its own, and a loop of short runs must not escape the check of the first answers.
_FIRST_VERDICTS: defaultdict[tuple[Workspace, str, str], list[Verdict]] = defaultdict(list)


@contextmanager
def gateway_here(
    providers: Iterable[Provider],
    settings: GatewaySettings,
    workspace: Workspace,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Callable[[list[Request]], list[Answer]]]:
    """During a long wait, `progress` is told now and then how many answers have been bought."""
    access = None if settings.replay_only else obtain_access(providers, workspace)
    gateway = Gateway(workspace, settings)
    # The gateway gets an event loop in a thread of its own, because a notebook's is already running.
    with start_blocking_portal() as portal:

        def answer(requests: list[Request]) -> list[Answer]:
            seen = [_FIRST_VERDICTS[workspace, digest(answer_settings(one.provider)), one.system] for one in requests]
            for request, verdicts in zip(requests, seen, strict=True):
                if isinstance(request.provider, RemoteProvider) and (
                    cause := validity.failure(request.provider, verdicts, settings.min_valid_rate)
                ):
                    raise UnfinishedError(cause)
            asking = portal.start_task_soon(gateway.answer, requests)
            while progress and wait([asking], PROGRESS_EVERY_S).not_done:
                progress(portal.call(gateway.status).bought.total())
            answers = asking.result()
            for request, given, verdicts in zip(requests, answers, seen, strict=True):
                if given.billed_usd and len(verdicts) < validity.ANSWERS:
                    verdicts.append(request.judge(given))
            return answers

        try:
            if access:
                portal.call(gateway.open_for_purchases, access)
            yield answer
        finally:
            portal.call(gateway.close)


def run_here(config: RunConfig, seed: int, settings: GatewaySettings, workspace: Workspace) -> Simulation:
    """Returns the simulation once it has ended."""
    simulation = Simulation(config, seed)
    if requests := replay(simulation, workspace).round:
        with gateway_here(config.providers.values(), settings, workspace) as answer:
            while requests:
                requests = simulation.advance(answer(requests))
    return simulation
