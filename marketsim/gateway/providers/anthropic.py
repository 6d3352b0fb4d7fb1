"""Anthropic's Messages API."""

from types import ModuleType
from typing import Any

from marketsim.config.providers import HostedProvider
from marketsim.gateway import prices
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.providers.sdk import SdkAdapter, with_extra_body
from marketsim.messages import Request, Stop, Usage

_STOPS: dict[str, Stop] = {
    "end_turn": "complete",
    "stop_sequence": "complete",
    "schema_enforcement_failed": "complete",  # The text is then judged like any other.
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}


class AnthropicAdapter(SdkAdapter):
    request_id_header = "request-id"
    limit_headers = ("anthropic-ratelimit-requests-limit", "anthropic-ratelimit-tokens-limit")

    @staticmethod
    def sdk() -> tuple[ModuleType, Any]:
        import anthropic

        return anthropic, anthropic.AsyncAnthropic

    @staticmethod
    def body(provider: HostedProvider, request: Request) -> dict[str, Any]:
        effort = {} if provider.effort is None else {"effort": provider.effort}
        body = {
            "model": provider.model,
            "max_tokens": provider.max_output_tokens,
            "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.user}],
            "output_config": {"format": {"type": "json_schema", "schema": request.schema}, **effort},
        }
        return with_extra_body(body, provider.extra_body)

    async def create(self, body: dict[str, Any]) -> Any:
        return await self._client.messages.with_raw_response.create(**body)

    def read(self, data: Any) -> Reply:
        if data["stop_reason"] not in _STOPS:
            raise AttemptError(f"the server ended the answer with {data['stop_reason']}")
        text = "".join(block["text"] for block in data["content"] if block["type"] == "text")
        thinking = [block.get("thinking") or "" for block in data["content"] if block["type"] == "thinking"]
        usage, details = data.get("usage") or {}, data.get("stop_details") or {}
        return Reply(
            text,
            _STOPS[data["stop_reason"]],
            data["model"],
            _usage(usage),
            reasoning="\n\n".join(thinking),
            refusal=": ".join(filter(None, (details.get("category"), details.get("explanation")))),
            rate=prices.US_ONLY if usage.get("inference_geo") == "us" else prices.STANDARD,
        )


def _usage(usage: dict[str, Any]) -> Usage:
    """Anthropic's input count leaves out the cached tokens, and its output count includes the thinking."""
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    thinking = (usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0
    output = usage.get("output_tokens") or 0
    if usage.get("input_tokens") is None:
        return Usage(output=output, reasoning=thinking)
    return Usage(usage["input_tokens"], read, written, output, thinking)
