"""Checks that need the machine and not just the configuration."""

from collections.abc import Iterable

from marketsim.config.providers import LocalProvider, Provider, RemoteProvider
from marketsim.gateway.keys import api_key
from marketsim.gateway.providers.local import check_model
from marketsim.store.workspace import Workspace


def credentials(providers: Iterable[Provider], workspace: Workspace) -> dict[str, str]:
    """The keys that these providers need, by name. A local server is asked whether it has the model."""
    called = [provider for provider in providers if isinstance(provider, RemoteProvider)]
    for provider in {provider for provider in called if isinstance(provider, LocalProvider)}:
        check_model(provider)
    return {name: api_key(provider, workspace) for name, provider in {one.name: one for one in called}.items()}
