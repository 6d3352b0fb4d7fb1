"""Runs that cost nothing. The mock and a library answer by a seeded rule, and need neither the ledger nor the cache."""

from collections.abc import Callable
from typing import Any

from marketsim.config.providers import LibraryProvider, MockProvider, RemoteProvider
from marketsim.config.run_settings import RunSettings
from marketsim.errors import InputError
from marketsim.kind import Finished, kind_of
from marketsim.messages import Answer, Request
from marketsim.store.libraries import load_library
from marketsim.store.workspace import Workspace


class FreeProviders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._libraries: dict[LibraryProvider, Callable[[Any], Answer]] = {}

    def answer(self, request: Request) -> Answer | None:
        """Returns None if the request is for a provider that has to be called."""
        provider = request.provider
        if isinstance(provider, MockProvider):
            return request.mock_answer(provider)
        if not isinstance(provider, LibraryProvider):
            return None
        if provider not in self._libraries:
            self._libraries[provider] = request.open_library(load_library(provider, self._workspace))
        return self._libraries[provider](request)


def is_free(settings: RunSettings) -> bool:
    """Whether its runs need no answers but the mock's or a library's."""
    return not any(isinstance(provider, RemoteProvider) for provider in settings.providers.values())


def finish_free_run(settings: RunSettings, seed: int, workspace: Workspace) -> Finished:
    run, free = kind_of(settings).start(settings, seed), FreeProviders(workspace)
    requests = run.advance()
    while requests:
        answers = [answer for request in requests if (answer := free.answer(request))]
        if len(answers) < len(requests):
            raise InputError("only the mock or a library can answer a free run, and this one calls a model")
        requests = run.advance(answers)
    return run.finished
