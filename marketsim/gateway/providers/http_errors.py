"""What a server's error means for the ceiling, and for the next attempt."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from marketsim.gateway.providers.adapter import AttemptError

NEEDS_A_KEY = "it needs a key, so set provider.key_variable to the name of a variable that holds one"

_BILLING = re.compile("insufficient_quota|credit_balance|billing_|usage_?limit|spend_?limit", re.IGNORECASE)
_FILTERED = re.compile("invalid_prompt|content_filter|content_policy_violation", re.IGNORECASE)
_HINTS = {401: "the API key was refused: ", 404: "no such model or address: "}
_STATUS_OF_KIND = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "overloaded_error": 529,
    "server_is_overloaded": 503,
    "invalid_prompt": 400,
    "content_filter": 400,
    "invalid_request_error": 400,
}


def http_failure(
    status: int, text: str, headers: Mapping[str, str], *, host: str = "", sent_key: bool = True
) -> AttemptError:
    """Classifies a reply whose status is not one of success."""
    message, kinds = _described(text)
    # Not by the message's other words: OpenAI's ordinary throttling also points to its billing page.
    billing = status == 402 or any(map(_BILLING.search, kinds)) or "SpendLimitReached" in message
    overloaded = status == 529 or (status == 503 and bool(re.search("overload|slow_down", message, re.IGNORECASE)))
    filtered = status == 400 and any(map(_FILTERED.search, kinds))
    processed = host.endswith(".azure.com") and (filtered or status == 408)  # Azure says that it bills these.
    hint = "billing: " if billing else _HINTS.get(status, "")
    if status == 401 and not sent_key:
        hint = f"{NEEDS_A_KEY}: "
    if 300 <= status < 400:
        hint = f"provider.base_url has moved to {headers.get('location')}: "
    return AttemptError(
        f"HTTP {status}, {hint}{message}",
        unbilled=(status < 500 and not processed) or overloaded,
        fatal=billing or (status < 500 and status not in (408, 409, 429) and not filtered),
        throttled=status == 429 or overloaded,
        filtered=filtered,
        retry_after_s=_retry_after_s(headers),
    )


def failure_despite_success(error: Any, headers: Mapping[str, str], *, began: bool) -> AttemptError:
    """From an error object that came with status 200. If the model `began` to answer, that may have been billed."""
    text = json.dumps({"error": error})
    message, kinds = _described(text)
    for kind in reversed(kinds):  # The code says more than the type before it.
        if status := int(kind) if re.fullmatch(r"[45]\d\d", kind) else _STATUS_OF_KIND.get(kind):
            failure = http_failure(status, text, headers)
            return replace(failure, unbilled=False, throttled=False) if began else failure
    return AttemptError(f"the server reports an error: {message}", fatal=any(map(_BILLING.search, kinds)))


def _described(text: str) -> tuple[str, list[str]]:
    """The server's own message followed by its codes, and those codes."""
    try:
        content = json.loads(text)
        content = content[0] if isinstance(content, list) else content  # Gemini wraps its error in a list.
        error = content.get("error") or content
        if isinstance(error, str):
            return error, []
        kinds = list(dict.fromkeys(str(error[name]) for name in ("type", "code", "details") if error.get(name)))
        return str(error["message"]) + (f" [{', '.join(kinds)}]" if kinds else ""), kinds
    except (ValueError, LookupError, TypeError, AttributeError):
        return text, []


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
