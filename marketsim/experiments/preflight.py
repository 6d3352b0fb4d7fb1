"""Checks that need the machine and not just the configuration."""

from collections.abc import Iterable

from marketsim.config.llm import LocalProvider, ServerProvider
from marketsim.config.run import RunConfig
from marketsim.gateway.keys import api_key
from marketsim.gateway.providers.local import check_model
from marketsim.store.workspace import Workspace


def credentials(configs: Iterable[RunConfig], workspace: Workspace) -> dict[str, str]:
    """The keys that these runs need, by provider. A local server is asked whether it has the model."""
    keys: dict[str, str] = {}
    for provider in {config.provider for config in configs}:
        if isinstance(provider, LocalProvider):
            check_model(provider)
        if isinstance(provider, ServerProvider):
            keys[provider.name] = api_key(provider, workspace)
    return keys
