"""A function of the user's own in place of a server."""

import asyncio
import inspect
from typing import Any

from marketsim.config.providers import CustomProvider
from marketsim.extensions import function
from marketsim.gateway.providers.adapter import Adapter, AttemptError, FollowLimits, Reply
from marketsim.llm.messages import Request, Usage


class CustomAdapter(Adapter):
    def __init__(self, provider: CustomProvider, key: str) -> None:
        self.place = provider.target
        self._answer = function(provider.target, 3, provider.options)

    @staticmethod
    def body(provider: CustomProvider, request: Request) -> dict[str, Any]:
        settings = provider.model_dump(include={"model", "target", "options", "code", "max_output_tokens"})
        return {**settings, "system": request.system, "user": request.user, "schema": request.schema}

    async def send(self, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        """The function returns the text, alone or with its input and output tokens."""
        try:
            result = await asyncio.to_thread(self._answer, body["system"], body["user"], body["schema"])
            result = await result if inspect.isawaitable(result) else result
            text, *tokens = result if isinstance(result, tuple) else (result,)
            return Reply(text, "complete", body["model"], Usage(tokens[0], output=tokens[1]) if tokens else None)
        except Exception as error:  # Only the network's failures are worth another attempt.
            raise AttemptError(f"{type(error).__name__}: {error}", fatal=not isinstance(error, OSError)) from None

    async def close(self) -> None:
        """It holds no connection."""
