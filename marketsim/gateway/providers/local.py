"""A Chat Completions server of the user's own. llama.cpp's Responses endpoint ignores the schema, so it is not used."""

from types import ModuleType
from typing import Any

import httpx2

from marketsim.config.providers import LocalProvider
from marketsim.errors import InputError, nearest
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.providers.sdk import SCHEMA_NAME, SdkAdapter, is_loopback
from marketsim.llm.messages import Request, Usage
from marketsim.llm.validation import Stop

_STOPS: dict[str, Stop] = {"stop": "complete", "length": "truncated", "content_filter": "refused"}
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


class LocalAdapter(SdkAdapter):
    @staticmethod
    def sdk() -> tuple[ModuleType, Any]:
        import openai

        return openai, openai.AsyncOpenAI

    @staticmethod
    def body(provider: LocalProvider, request: Request) -> dict[str, Any]:
        return {
            "model": provider.model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}],
            "max_completion_tokens": provider.max_output_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": SCHEMA_NAME, "strict": True, "schema": request.schema},
            },
            **({} if provider.temperature is None else {"temperature": provider.temperature}),
        }

    async def vet(self, request: httpx2.Request) -> None:
        """The SDK adds the user's OpenAI organisation, project and custom headers from the environment."""
        for name in set(request.headers) - _HEADERS:
            if not name.startswith("x-stainless-"):  # The SDK reads these back.
                del request.headers[name]

    async def create(self, body: dict[str, Any]) -> Any:
        return await self._client.chat.completions.with_raw_response.create(**body)

    def read(self, data: Any) -> Reply:
        choice, usage = data["choices"][0], None
        if choice["finish_reason"] not in _STOPS:
            raise AttemptError(f"the server ended the answer with {choice['finish_reason']}")
        if counts := data.get("usage"):
            read = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            reasoning = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
            usage = Usage(counts["prompt_tokens"] - read, read, 0, counts["completion_tokens"], reasoning)
        if refusal := choice["message"].get("refusal"):
            return Reply(refusal, "refused", data["model"], usage)
        return Reply(choice["message"].get("content") or "", _STOPS[choice["finish_reason"]], data["model"], usage)


def check_model(provider: LocalProvider) -> None:
    """Such servers answer to any name, and the cache would then file one model's answers under another's."""
    try:
        listing = httpx2.get(f"{provider.base_url}/models", timeout=10, trust_env=not is_loopback(provider.base_url))
        served = [str(model["id"]) for model in listing.raise_for_status().json()["data"]]
    except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"no model server answers at provider.base_url={provider.base_url} ({error}); start one, or correct it"
        ) from None
    if provider.model not in served:
        hint = nearest(str(provider.model), served)
        raise InputError(f"the server at {provider.base_url} does not have provider.model={provider.model}; {hint}")
