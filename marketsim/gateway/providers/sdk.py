"""The handling of HTTP that OpenAI's and Anthropic's SDKs have in common."""

import ipaddress
import json
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, ClassVar

import httpx2

from marketsim.config.providers import ServerProvider
from marketsim.gateway.access import Access
from marketsim.gateway.providers.adapter import Adapter, AttemptError, FollowLimits, Reply
from marketsim.gateway.providers.http_errors import failure_despite_success, http_failure
from marketsim.messages import Request

SCHEMA_NAME = "decision"
_CONNECT_TIMEOUT_S = 10
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class SdkAdapter(Adapter):
    request_id_header: ClassVar[str] = "x-request-id"
    limit_headers: ClassVar[tuple[str, str]] = ("x-ratelimit-limit-requests", "x-ratelimit-limit-tokens")

    def __init__(self, provider: ServerProvider, access: Access) -> None:
        self.place = provider.base_url
        self._model = str(provider.model)
        self._key = access.key(provider)
        key = self._key or "no-key"  # Given none at all, the SDK would send the user's OPENAI_API_KEY.
        self._sdk, client = self.sdk()
        timeout = httpx2.Timeout(None, connect=_CONNECT_TIMEOUT_S)
        # A redirect that was followed would be a second request, and would carry the key to another address.
        http = self._sdk.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=not is_loopback(provider.base_url), event_hooks={"request": [self.vet]}
        )
        self._client = client(base_url=provider.base_url, api_key=key, max_retries=0, timeout=timeout, http_client=http)

    @staticmethod
    @abstractmethod
    def sdk() -> tuple[ModuleType, Any]:
        """The SDK, and its asynchronous client class."""

    @abstractmethod
    async def create(self, body: dict[str, Any]) -> Any:
        """The SDK's raw response."""

    @abstractmethod
    def read(self, data: Any) -> Reply: ...

    async def vet(self, request: httpx2.Request) -> None:
        """Sees each request as it is about to leave."""

    async def send(self, request: Request, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        assert isinstance(request.provider, ServerProvider)
        # The SDKs refuse an argument that they do not know, and pass on whatever is in `extra_body`.
        extra = {name: value for name, value in body.items() if name in request.provider.extra_body}
        arguments = {name: value for name, value in body.items() if name not in extra}
        try:
            response: httpx2.Response = (await self.create(arguments | {"extra_body": extra or None})).http_response
        except self._sdk.APIStatusError as error:
            response = error.response
        except self._sdk.APIConnectionError as error:
            unsent = isinstance(error.__cause__, _NEVER_SENT)
            cause = "cannot connect" if unsent else "the connection broke"
            raise AttemptError(f"{cause} ({error.__cause__!r})", unbilled=unsent, unreachable=unsent) from None
        limits = [response.headers.get(name, "") for name in self.limit_headers]
        follow_limits(*(int(limit) if limit.isdecimal() else None for limit in limits))
        if not response.is_success:
            host, sent_key = response.url.host, bool(self._key)
            raise http_failure(response.status_code, response.text, response.headers, host=host, sent_key=sent_key)
        try:
            data = json.loads(response.content)
            if data.get("error"):
                began = any(data.get(part) for part in ("usage", "choices", "output"))
                raise failure_despite_success(data["error"], response.headers, began=began)
            reply = self.read(data)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise AttemptError(f"the reply is not what this API sends ({type(error).__name__}: {error})") from None
        return replace(reply, request_id=response.headers.get(self.request_id_header))

    async def close(self) -> None:
        await self._client.close()


def is_loopback(url: str) -> bool:
    """A proxy from the environment cannot reach such a server, and must not be shown what was meant for it."""
    host = httpx2.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def with_extra_body(body: dict[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """The user's fields on top of the body, mapping by mapping. A null removes a field."""
    result = dict(body)
    for name, value in extra.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = with_extra_body(result[name], value)
        else:
            result[name] = value
    return result
