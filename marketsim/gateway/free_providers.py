"""The seeded providers, which need neither ledger nor cache."""

from marketsim.config.providers import LibraryProvider, MockProvider
from marketsim.llm.library import Library
from marketsim.llm.mock import mock_answer
from marketsim.llm.request import Answer, Request
from marketsim.store.libraries import load_library
from marketsim.store.workspace import Workspace


class FreeProviders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._libraries: dict[LibraryProvider, Library] = {}

    def answer(self, request: Request) -> Answer | None:
        """None if the request is for a provider that has to be called."""
        provider = request.provider
        if isinstance(provider, MockProvider):
            return mock_answer(provider, request)
        if not isinstance(provider, LibraryProvider):
            return None
        if provider not in self._libraries:
            self._libraries[provider] = Library(load_library(provider, self._workspace))
        return self._libraries[provider].answer(request)
