"""Reads a Chat Completions reply, in the dialects that servers send it in."""

import math
from dataclasses import replace
from typing import Any

from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.providers.http_errors import failure_despite_success
from marketsim.messages import Stop, Usage

# Any other reason, such as `eos_token` or none at all, ends a complete answer.
_STOPS: dict[str, Stop] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
    "safety": "refused",
}
_BROKEN_OFF = {"abort", "aborted", "error", "cancelled", "insufficient_system_resource"}


def read_completion(data: Any, asked_model: str) -> Reply:
    choice, counts = data["choices"][0], data.get("usage") or {}
    if choice.get("error"):
        raise failure_despite_success(choice["error"], {}, began=True)
    message, reason = choice.get("message") or {}, str(choice.get("finish_reason")).lower().partition(":")[0]
    if reason in _BROKEN_OFF:
        raise AttemptError(f"the server ended the answer with {reason}")
    content, stop, cost = message.get("content"), _STOPS.get(reason, "complete"), counts.get("cost")
    reply = Reply(
        _text(content, "text"),
        stop,
        data.get("model") or asked_model,
        _usage(counts),
        reasoning=message.get("reasoning_content") or message.get("reasoning") or _thinking(content),
        refusal=choice["finish_reason"] if stop == "refused" else None,
        stated_usd=cost if isinstance(cost, int | float) and math.isfinite(cost) else 0.0,  # OpenRouter sends it.
    )
    if refusal := message.get("refusal"):
        return replace(reply, text=refusal, stop="refused", refusal=refusal)
    return reply


def _text(content: Any, kind: str) -> str:
    """Content is a string, or a list of parts of which those of this kind are joined."""
    if not isinstance(content, list):
        return content or ""
    return "".join(_text(part[kind], "text") for part in content if part.get("type", "text") == kind)


def _thinking(content: Any) -> str:
    return _text(content, "thinking") if isinstance(content, list) else ""


def _usage(counts: dict[str, Any]) -> Usage:
    prompt, output, total = (counts.get(f"{part}_tokens") or 0 for part in ("prompt", "completion", "total"))
    if prompt:
        output = max(output, total - prompt)  # Some hosts count the thinking, which they bill, only in the total.
    elif output:
        prompt = max(total - output, 0)
    details = (counts.get("prompt_tokens_details") or {}) if prompt else {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    reasoning = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    return Usage(max(prompt - read - written, 0), read, written, output, reasoning)
