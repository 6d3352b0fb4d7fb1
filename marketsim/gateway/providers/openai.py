"""OpenAI's Responses API."""

from types import ModuleType
from typing import Any

from marketsim.config.providers import HostedProvider
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.providers.sdk import SCHEMA_NAME, SdkAdapter
from marketsim.llm.messages import Request, Usage
from marketsim.llm.validation import Stop

_MODEL_STOPS: dict[str, Stop] = {"max_output_tokens": "truncated", "content_filter": "refused"}


class OpenAIAdapter(SdkAdapter):
    home_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"

    @staticmethod
    def sdk() -> tuple[ModuleType, Any]:
        import openai

        return openai, openai.AsyncOpenAI

    @staticmethod
    def body(provider: HostedProvider, request: Request) -> dict[str, Any]:
        return {
            "model": provider.model,
            "instructions": request.system,
            "input": request.user,
            "max_output_tokens": provider.max_output_tokens,
            "text": {"format": {"type": "json_schema", "name": SCHEMA_NAME, "strict": True, "schema": request.schema}},
            "store": False,
            "service_tier": "default",  # A project's own default tier can cost twice the listed price.
            **({} if provider.effort is None else {"reasoning": {"effort": provider.effort}}),
            **({} if provider.temperature is None else {"temperature": provider.temperature}),
        }

    async def create(self, body: dict[str, Any]) -> Any:
        return await self._client.responses.with_raw_response.create(**body)

    def read(self, data: Any) -> Reply:
        reason = (data.get("incomplete_details") or {}).get("reason")
        if data["status"] != "completed" and reason not in _MODEL_STOPS:
            raise AttemptError(f"the response is {data['status']} ({reason or data.get('error')})")
        parts = [
            part
            for item in data["output"]
            if item["type"] == "message" and item.get("phase") != "commentary"
            for part in item["content"]
        ]
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        refused = any(part["type"] == "refusal" for part in parts)
        stop = _MODEL_STOPS.get(reason or "", "refused" if refused else "complete")
        return Reply(text, stop, data["model"], _usage(data["usage"]) if data.get("usage") else None)


def _usage(usage: dict[str, Any]) -> Usage:
    """OpenAI's input count includes the cached tokens, and its output count the reasoning."""
    details = usage.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    reasoning = (usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0
    return Usage(usage["input_tokens"] - read - written, read, written, usage["output_tokens"], reasoning)
