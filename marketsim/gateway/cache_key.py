"""What goes into the key that an answer is stored under: the provider, its host, the draw and the request.

It holds no cell's name and no price. A change here makes every stored answer miss.
"""

from typing import Any

from marketsim.config.providers import HostedProvider, LocalProvider, RemoteProvider
from marketsim.gateway.providers import ADAPTERS
from marketsim.messages import Draw


def key_content(provider: RemoteProvider, draw: Draw, body: dict[str, Any]) -> dict[str, Any]:
    """The key is the digest of this. `body` is all that the provider is sent."""
    request = ADAPTERS[provider.name].identifying(body)
    return {"provider": provider.name, "base_url": _host(provider), "draw": draw._asdict(), "request": request}


def _host(provider: RemoteProvider) -> str | None:
    """The address, where it tells models apart. A server without a key is known by its model's name, on any port."""
    if isinstance(provider, HostedProvider):
        return None if provider.uses_official_address else provider.base_url
    return provider.base_url if isinstance(provider, LocalProvider) and provider.key_name else None
