"""Any Chat Completions server. llama.cpp's Responses endpoint ignores the schema, so it is not used."""

import re
from types import ModuleType
from typing import Any

import httpx2

from marketsim.config.providers import LocalProvider
from marketsim.errors import InputError, nearest
from marketsim.gateway.access import Access
from marketsim.gateway.providers.adapter import AttemptError, FollowLimits, Reply
from marketsim.gateway.providers.chat_replies import read_completion
from marketsim.gateway.providers.http_errors import NEEDS_A_KEY
from marketsim.gateway.providers.listed_numbers import with_listed_numbers
from marketsim.gateway.providers.sdk import SCHEMA_NAME, SdkAdapter, is_loopback, with_extra_body
from marketsim.messages import Request

_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_CAP_FIELD = re.compile("max_tokens|max_completion_tokens")
_NOT_TAKEN = re.compile(
    "unsupported|not supported|both|same time|unknown|unrecogni[sz]ed|unexpected|not permitted|forbidden", re.IGNORECASE
)


class LocalAdapter(SdkAdapter):
    """The output cap is sent under both of its names, since some servers silently ignore one. A server that objects
    to a name is not sent that one again."""

    def __init__(self, provider: LocalProvider, access: Access) -> None:
        super().__init__(provider, access)
        self._refused_cap_field: str | None = None
        self._ignores_bounds: bool | None = None

    @staticmethod
    def sdk() -> tuple[ModuleType, Any]:
        import openai

        return openai, openai.AsyncOpenAI

    @staticmethod
    def body(provider: LocalProvider, request: Request) -> dict[str, Any]:
        body = {
            "model": provider.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "max_completion_tokens": provider.max_output_tokens,
            "max_tokens": provider.max_output_tokens,
            "response_format": _response_format(request.schema),
            **({} if provider.effort is None else {"reasoning_effort": provider.effort}),
            **({} if provider.temperature is None else {"temperature": provider.temperature}),
        }
        return with_extra_body(body, provider.extra_body)

    @staticmethod
    def identifying(body: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in body.items() if name != "max_tokens"}

    async def vet(self, request: httpx2.Request) -> None:
        """The SDK adds the user's OpenAI organisation, project and custom headers from the environment."""
        for name in set(request.headers) - _HEADERS:
            if not name.startswith("x-stainless-"):  # The SDK reads these back.
                del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    async def send(self, request: Request, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        assert isinstance(request.provider, LocalProvider)
        left_out = self._refused_cap_field
        body = {name: value for name, value in body.items() if name != left_out}
        if request.provider.constrained and await self._needs_listed_numbers():
            body["response_format"] = _response_format(with_listed_numbers(request.schema))
        try:
            return await super().send(request, body, follow_limits)
        except AttemptError as error:
            named = _CAP_FIELD.search(error.message)
            if left_out or not (error.fatal and error.unbilled and named and _NOT_TAKEN.search(error.message)):
                raise
            self._refused_cap_field = named[0]
            # Like throttling, this costs nothing and is no failure.
            raise AttemptError(error.message, unbilled=True, throttled=True, retry_after_s=0.001) from None

    async def create(self, body: dict[str, Any]) -> Any:
        return await self._client.chat.completions.with_raw_response.create(**body)

    def read(self, data: Any) -> Reply:
        return read_completion(data, self._model)

    async def _needs_listed_numbers(self) -> bool:
        """Whether the server is llama.cpp or Ollama, which enforce bounds on integers alone."""
        if self._ignores_bounds is None:
            try:
                listing = (await self._client.models.with_raw_response.list()).http_response
                owners = {model.get("owned_by") for model in listing.json()["data"]}
            except self._sdk.APIConnectionError as error:
                raise AttemptError(f"cannot connect ({error.__cause__!r})", unbilled=True, unreachable=True) from None
            except (self._sdk.APIStatusError, ValueError, LookupError, TypeError, AttributeError):
                owners = set()
            self._ignores_bounds = bool(owners & {"llamacpp", "library"}) or httpx2.URL(self.place).port == 11434
        return self._ignores_bounds


def _response_format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": SCHEMA_NAME, "strict": True, "schema": schema}}


def check_model(provider: LocalProvider) -> None:
    """For a server without a key. Some answer to any name, and the cache would file their answers under that name."""
    try:
        listing = httpx2.get(f"{provider.base_url}/models", timeout=10, trust_env=not is_loopback(provider.base_url))
        if listing.status_code == 401:
            raise InputError(f"the server at {provider.base_url} answers HTTP 401; {NEEDS_A_KEY}")
        served = [str(model["id"]) for model in listing.raise_for_status().json()["data"]]
    except InputError:
        raise
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"no model server answers at provider.base_url={provider.base_url} ({error}); start one, or correct it"
        ) from None
    if provider.model not in served:
        hint = nearest(str(provider.model), served)
        raise InputError(f"the server at {provider.base_url} does not have provider.model={provider.model}; {hint}")
