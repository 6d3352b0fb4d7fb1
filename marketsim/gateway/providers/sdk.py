"""The handling of HTTP that OpenAI's and Anthropic's SDKs have in common."""

import ipaddress
import json
import math
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any, ClassVar

import httpx2

from marketsim.config.providers import ServerProvider
from marketsim.gateway.providers.adapter import Adapter, AttemptError, FollowLimits, Reply

SCHEMA_NAME = "decision"
_CONNECT_TIMEOUT_S = 10
_BILLING = re.compile("insufficient_quota|credit_balance|billing_|usage_?limit|spend_?limit", re.IGNORECASE)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_HINTS = {401: "the API key was refused: ", 404: "no such model or address: "}


class SdkAdapter(Adapter):
    request_id_header: ClassVar[str] = "x-request-id"
    limit_headers: ClassVar[tuple[str, str]] = ("x-ratelimit-limit-requests", "x-ratelimit-limit-tokens")

    def __init__(self, provider: ServerProvider, key: str) -> None:
        self.place = provider.base_url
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

    async def send(self, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        try:
            response: httpx2.Response = (await self.create(body)).http_response
        except self._sdk.APIStatusError as error:
            response = error.response
        except self._sdk.APIConnectionError as error:
            unsent = isinstance(error.__cause__, _NEVER_SENT)
            cause = "cannot connect" if unsent else "the connection broke"
            raise AttemptError(f"{cause} ({error.__cause__!r})", unbilled=unsent, unreachable=unsent) from None
        limits = [response.headers.get(name, "") for name in self.limit_headers]
        follow_limits(*(int(limit) if limit.isdecimal() else None for limit in limits))
        if not response.is_success:
            raise _refusal(response)
        try:
            reply = self.read(json.loads(response.content))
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


def _refusal(response: httpx2.Response) -> AttemptError:
    status, text = response.status_code, response.text
    try:
        error = json.loads(text)["error"]
        kinds = [str(error[name]) for name in ("type", "code", "details") if error.get(name)]
        text = f"{error['message']} [{', '.join(dict.fromkeys(kinds))}]"
    except (ValueError, LookupError, TypeError, AttributeError):
        kinds = []
    # Not by the message's other words: OpenAI's ordinary throttling also points to its billing page.
    billing = status == 402 or any(map(_BILLING.search, kinds)) or "SpendLimitReached" in text
    hint = "billing: " if billing else _HINTS.get(status, "")
    if response.is_redirect:
        hint = f"provider.base_url has moved to {response.headers.get('location')}: "
    return AttemptError(
        f"HTTP {status}, {hint}{text}",
        unbilled=status < 500,
        fatal=billing or (status < 500 and status not in (408, 409, 429)),
        throttled=status == 429,
        retry_after_s=_retry_after_s(response.headers),
    )


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif value[:1].isalpha():
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        else:
            seconds = float(value)
    except (ValueError, TypeError):
        return None
    return seconds if 0 < seconds < math.inf else None
