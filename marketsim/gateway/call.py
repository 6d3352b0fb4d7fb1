"""A request as one provider will be sent it, and the key that its answer is stored under."""

import json
from functools import cached_property
from typing import Any

from marketsim.config.providers import HostedProvider, RemoteProvider
from marketsim.gateway.providers import ADAPTERS
from marketsim.hashing import digest
from marketsim.llm.messages import Request


class Call:
    def __init__(self, request: Request) -> None:
        provider = request.provider
        assert isinstance(provider, RemoteProvider)
        self.provider = provider
        self.request = request
        adapter = ADAPTERS[provider.name]
        self.body = adapter.body(provider, request)
        # A local server is known by its model's name, whatever port it runs on.
        base_url = provider.base_url if isinstance(provider, HostedProvider) else None
        self.identity: dict[str, Any] = {
            "provider": provider.name,
            "base_url": None if base_url == adapter.home_url else base_url,
            "draw": request.draw._asdict(),
            "request": self.body,
        }
        self.key = digest(self.identity)

    @cached_property
    def size(self) -> int:
        """The request's bytes, which bound its input tokens."""
        return len(json.dumps(self.body, ensure_ascii=False).encode(errors="replace"))
