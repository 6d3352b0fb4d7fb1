"""A request as one provider will be sent it, and the key that its answer is stored under."""

import json
from functools import cached_property
from typing import Any

from marketsim.config.providers import HostedProvider, LocalProvider, RemoteProvider
from marketsim.gateway.providers import ADAPTERS
from marketsim.hashing import digest
from marketsim.messages import Request


class Call:
    def __init__(self, request: Request) -> None:
        provider = request.provider
        assert isinstance(provider, RemoteProvider)
        self.provider = provider
        self.request = request
        adapter = ADAPTERS[provider.name]
        self.body = adapter.body(provider, request)
        self.identity: dict[str, Any] = {
            "provider": provider.name,
            "base_url": _host(provider),
            "draw": request.draw._asdict(),
            "request": adapter.identifying(self.body),
        }
        self.key = digest(self.identity)

    @cached_property
    def size(self) -> int:
        """The request's bytes, which bound its input tokens."""
        return len(json.dumps(self.body, ensure_ascii=False).encode(errors="replace"))


def _host(provider: RemoteProvider) -> str | None:
    """The address, where it tells models apart. A server without a key is known by its model's name, on any port."""
    if isinstance(provider, HostedProvider):
        return None if provider.at_home else provider.base_url
    return provider.base_url if isinstance(provider, LocalProvider) and provider.key_name else None
