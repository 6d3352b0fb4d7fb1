"""A request as one provider will be sent it."""

import json
from functools import cached_property

from marketsim.config.providers import RemoteProvider
from marketsim.gateway.cache_key import key_content
from marketsim.gateway.providers import ADAPTERS
from marketsim.hashing import digest
from marketsim.messages import Request


class Call:
    def __init__(self, request: Request) -> None:
        provider = request.provider
        assert isinstance(provider, RemoteProvider)
        self.provider = provider
        self.request = request
        self.body = ADAPTERS[provider.name].body(provider, request)
        self.identity = key_content(provider, request.draw, self.body)
        self.key = digest(self.identity)

    @cached_property
    def size(self) -> int:
        """The request's bytes, which bound its input tokens."""
        return len(json.dumps(self.body, ensure_ascii=False).encode(errors="replace"))
