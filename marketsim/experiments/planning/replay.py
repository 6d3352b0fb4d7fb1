"""Runs a simulation on the answers that cost nothing: the seeded providers' and those in the cache."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from marketsim.config.providers import RemoteProvider
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.call import Call
from marketsim.gateway.free_providers import FreeProviders
from marketsim.gateway.validity import ANSWERS_JUDGED
from marketsim.messages import Answer, Request
from marketsim.simulation.run import Simulation
from marketsim.store.workspace import Workspace


@dataclass
class Replay:
    round: Sequence[Request[Any]]  # The first that cannot be answered whole; empty if the run ended.
    misses: int = 0  # In that round.
    stored: list[tuple[Request[Any], Answer]] = field(default_factory=list)  # The first few that the cache answered.


def replay(simulation: Simulation, workspace: Workspace) -> Replay:
    """Takes a new simulation as far as it will go. Creates no file."""
    found, free = Replay(simulation.advance()), FreeProviders(workspace)
    called = any(isinstance(provider, RemoteProvider) for provider in simulation.config.providers.values())
    with ExitStack() as held:
        exists = called and ResponseCache.exists(workspace.cache)
        cache = held.enter_context(closing(ResponseCache(workspace.cache))) if exists else None
        while found.round:
            answers = []
            for request in found.round:
                if answer := free.answer(request) or (cache.get(Call(request).key) if cache is not None else None):
                    answers.append(answer)
                    if answer.cached_hit and len(found.stored) < ANSWERS_JUDGED:
                        found.stored.append((request, answer))
            found.misses = len(found.round) - len(answers)
            if found.misses:
                break
            found.round = simulation.advance(answers)
    return found
