"""An open model in the gateway's own process."""

import asyncio
from typing import Any

from marketsim.config.providers import EmbeddedProvider
from marketsim.gateway.access import Access
from marketsim.gateway.embedded.model_files import stored_name
from marketsim.gateway.embedded.model_thread import ModelThread
from marketsim.gateway.embedded.prompt import Prompt, UnanswerableError
from marketsim.gateway.providers.adapter import Adapter, AttemptError, FollowLimits, Reply
from marketsim.hashing import digest
from marketsim.messages import Request, Usage


class EmbeddedAdapter(Adapter):
    def __init__(self, provider: EmbeddedProvider, access: Access) -> None:
        self.place = str(provider.model)
        self._model = ModelThread(access.model_folders[str(provider.model), str(provider.revision)], provider.device)

    @staticmethod
    def body(provider: EmbeddedProvider, request: Request) -> dict[str, Any]:
        settings = provider.model_dump(include={"revision", "max_output_tokens", "temperature"})
        texts = {"system": request.system, "user": request.user, "schema": request.schema}
        return {"model": stored_name(provider), **settings, **texts}

    async def send(self, request: Request, body: dict[str, Any], follow_limits: FollowLimits) -> Reply:
        # The seed follows from the draw alone, so that cells share their sampling noise like every other draw.
        seed = int(digest(request.draw)[:15], 16)
        prompt = Prompt(
            body["system"], body["user"], body["schema"], body["max_output_tokens"], body["temperature"], seed
        )
        try:
            written = await asyncio.wrap_future(self._model.submit(prompt))
        except Exception as error:
            raise AttemptError(_cause(error), unbilled=True, fatal=True) from None
        usage = Usage(written.prompt_tokens - written.cached_tokens, written.cached_tokens, 0, written.output_tokens)
        return Reply(written.text, "complete" if written.complete else "truncated", body["model"], usage)

    async def close(self) -> None:
        await asyncio.to_thread(self._model.close)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError) or any(words in str(error) for words in ("out of memory", "allocate memory")):
        return "it ran out of memory; lower provider.concurrency, or choose a smaller model"
    return str(error) if isinstance(error, UnanswerableError) else f"{type(error).__name__}: {error}"
