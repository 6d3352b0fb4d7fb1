"""One run in the calling process, through the same cache and ceiling as a launch."""

from anyio.from_thread import start_blocking_portal

from marketsim.config.llm import ServerProvider
from marketsim.config.run import RunConfig
from marketsim.config.study import GatewaySettings
from marketsim.experiments.plan import replay
from marketsim.experiments.preflight import credentials
from marketsim.gateway.gateway import Gateway
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace


def run_here(config: RunConfig, seed: int, settings: GatewaySettings, workspace: Workspace) -> Simulation:
    """Returns the simulation once it has ended."""
    simulation = Simulation(config, seed)
    requests = replay(simulation, workspace).missed if config.calls_model else simulation.advance()
    if not requests:
        return simulation
    buying = isinstance(config.provider, ServerProvider) and not settings.replay_only
    gateway = Gateway(workspace, settings, credentials([config], workspace) if buying else {})
    # The gateway gets an event loop in a thread of its own, because a notebook's is already running.
    with start_blocking_portal() as portal:
        try:
            if buying:
                portal.call(gateway.open_for_purchases)
            while requests:
                requests = simulation.advance(portal.call(gateway.answer, config.provider, requests))
        finally:
            portal.call(gateway.close)
    return simulation
