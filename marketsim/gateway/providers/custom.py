"""A function of the user's own in place of a server."""

import asyncio
import inspect
import json
import math
import numbers
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from marketsim.config.providers import CustomProvider
from marketsim.errors import InputError
from marketsim.extensions import code_digest, function, resolve
from marketsim.gateway.access import Access
from marketsim.gateway.providers.adapter import Adapter, AttemptError, FollowLimits, Reply
from marketsim.gateway.providers.http_errors import http_failure
from marketsim.messages import Request, Usage

_OFFERED = ("draw", "max_output_tokens")
# No SDK is imported to learn its errors. They are known by their HTTP status, or else by their class's name.
_THROTTLING = re.compile("RateLimit|TooManyRequests|ResourceExhausted|Throttl|Overloaded")
_NETWORK = re.compile("OSError|Connect|Timeout|TransportError")


def asked_for(provider: CustomProvider) -> list[str]:
    """The offered arguments that the function names among its parameters, unless one of its options has that name.

    With a `key_variable`, it has to take `api_key`.
    """
    found = resolve(provider.target)
    parameters = list(inspect.signature(found).parameters)[3:] if callable(found) else []
    named = [name for name in _OFFERED if name in parameters and name not in provider.options]
    return [*named, "api_key"] if provider.key_name else named


def answering_function(provider: CustomProvider) -> Callable[..., Any]:
    return function(provider.target, 3, {**provider.options, **dict.fromkeys(asked_for(provider))})


class CustomAdapter(Adapter):
    def __init__(self, provider: CustomProvider, access: Access) -> None:
        if provider.code and not provider.code.startswith(code_digest(provider.target)):
            raise InputError(f"the source of {provider.target} has been edited since it was loaded; load it again")
        self.place = provider.target
        self._answer = answering_function(provider)
        self._asked_for = asked_for(provider)
        self._key = access.key(provider)

    @staticmethod
    def body(provider: CustomProvider, request: Request) -> dict[str, Any]:
        settings = provider.model_dump(include={"model", "target", "options", "code", "max_output_tokens"})
        return {**settings, "system": request.system, "user": request.user, "schema": request.schema}

    async def send(self, request: Request, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        offered = {"draw": request.draw, "max_output_tokens": body["max_output_tokens"], "api_key": self._key}
        asked = {name: offered[name] for name in self._asked_for}
        try:
            result = await _in_own_thread(lambda: self._answer(body["system"], body["user"], body["schema"], **asked))
            text, usage = _text_and_usage(await result if inspect.isawaitable(result) else result)
            return Reply(text, "complete", body["model"], usage)
        except (Exception, SystemExit) as error:
            raise _failure(error) from None

    async def close(self) -> None:
        """It holds no connection."""


def _text_and_usage(result: Any) -> tuple[str, Usage]:
    """An SDK gives None for the text of an empty answer. That has been paid for, so it is kept, as a malformed one."""
    match result:
        case str(text) | [str(text)]:
            return text, Usage()
        case [str() | None as text, numbers.Real() as read, numbers.Real() as written]:
            return text or "", Usage(math.ceil(float(read)), output=math.ceil(float(written)))
    raise TypeError(f"it returned {result!r:.80}; it must return a text, or (text, input_tokens, output_tokens)")


async def _in_own_thread(work: Callable[[], Any]) -> Any:
    """In a pool, a call would spend its deadline queueing, and one that hangs would keep the process from ending."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except StopIteration as error:  # An asyncio future cannot hold this one.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _failure(error: BaseException) -> AttemptError:
    """Only throttling, a server's fault and the network's failures are worth another attempt."""
    message, response = f"{type(error).__name__}: {error}", getattr(error, "response", None)
    classes = " ".join(kind.__name__ for kind in type(error).__mro__)
    statuses = [getattr(holder, name, None) for holder in (error, response) for name in ("status_code", "code")]
    status = next((one for one in statuses if isinstance(one, int) and 400 <= one < 600), None)
    if status is None and _THROTTLING.search(classes):
        status = 429
    if status is None:
        return AttemptError(message, fatal=not _NETWORK.search(classes))
    described = {"message": message, "type": getattr(error, "type", None), "code": getattr(error, "code", None)}
    headers = getattr(response, "headers", None) or getattr(error, "headers", None) or {}
    return http_failure(status, json.dumps({"error": described}, default=str), headers)
