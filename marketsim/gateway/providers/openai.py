"""OpenAI's Responses API."""

from types import ModuleType
from typing import Any

from marketsim.config.providers import HostedProvider
from marketsim.gateway import prices
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.providers.sdk import SCHEMA_NAME, SdkAdapter, with_extra_body
from marketsim.messages import Request, Stop, Usage

_MODEL_STOPS: dict[str, Stop] = {"max_output_tokens": "truncated", "content_filter": "refused"}
_RATES = {**dict.fromkeys((None, "default", "auto", "scale"), prices.STANDARD), "flex": prices.FLEX}


class OpenAIAdapter(SdkAdapter):
    @staticmethod
    def sdk() -> tuple[ModuleType, Any]:
        import openai

        return openai, openai.AsyncOpenAI

    @staticmethod
    def body(provider: HostedProvider, request: Request) -> dict[str, Any]:
        body = {
            "model": provider.model,
            "instructions": request.system,
            "input": request.user,
            "max_output_tokens": provider.max_output_tokens,
            "text": {"format": {"type": "json_schema", "name": SCHEMA_NAME, "strict": True, "schema": request.schema}},
            "store": False,
            "service_tier": provider.service_tier,  # Always named: a project's own tier can cost twice as much.
            **({} if provider.effort is None else {"reasoning": {"effort": provider.effort}}),
            **({} if provider.temperature is None else {"temperature": provider.temperature}),
        }
        return with_extra_body(body, provider.extra_body)

    @staticmethod
    def identifying(body: dict[str, Any]) -> dict[str, Any]:
        """The tier changes the price and the wait, and not the answer."""
        return body | {"service_tier": "default"}

    async def create(self, body: dict[str, Any]) -> Any:
        return await self._client.responses.with_raw_response.create(**body)

    def read(self, data: Any) -> Reply:
        reason = (data.get("incomplete_details") or {}).get("reason")
        if data["status"] != "completed" and reason not in _MODEL_STOPS:
            raise AttemptError(f"the response is {data['status']} ({reason})")
        parts = [
            part
            for item in data["output"]
            if item["type"] == "message" and item.get("phase") != "commentary"
            for part in item["content"]
        ]
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        refused = any(part["type"] == "refusal" for part in parts)
        stop = _MODEL_STOPS.get(reason or "", "refused" if refused else "complete")
        summaries = [
            part.get("text") or ""
            for item in data["output"]
            if item["type"] == "reasoning"
            for part in item.get("summary") or item.get("content") or ()
        ]
        return Reply(
            text,
            stop,
            data["model"],
            _usage(data.get("usage") or {}),
            reasoning="\n\n".join(summaries),
            refusal=(text if refused else reason) if stop == "refused" else None,
            rate=_RATES.get(data.get("service_tier"), prices.PRIORITY),
        )


def _usage(usage: dict[str, Any]) -> Usage:
    """OpenAI's input count includes the cached tokens, and its output count the reasoning."""
    details = usage.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    reasoning = (usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0
    output = usage.get("output_tokens") or 0
    if not usage.get("input_tokens"):
        return Usage(output=output, reasoning=reasoning)
    return Usage(usage["input_tokens"] - read - written, read, written, output, reasoning)
