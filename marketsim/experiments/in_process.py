"""Work in the calling process, through the same cache and ceiling as a launch."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal

from marketsim.config.providers import Provider
from marketsim.config.run import RunConfig
from marketsim.config.study import GatewaySettings
from marketsim.experiments.preflight import credentials
from marketsim.experiments.replay import replay
from marketsim.gateway.gateway import Gateway
from marketsim.llm.messages import Answer, Request
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace


@contextmanager
def gateway_here(
    providers: Iterable[Provider], settings: GatewaySettings, workspace: Workspace
) -> Iterator[Callable[[list[Request]], list[Answer]]]:
    keys = {} if settings.replay_only else credentials(providers, workspace)
    gateway = Gateway(workspace, settings)
    # The gateway gets an event loop in a thread of its own, because a notebook's is already running.
    with start_blocking_portal() as portal:
        try:
            if keys:
                portal.call(gateway.open_for_purchases, keys)
            yield lambda requests: portal.call(gateway.answer, requests)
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
