"""The one owner of every call to a model."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from marketsim.config.study import GatewaySettings
from marketsim.errors import InputError, UnfinishedError, described
from marketsim.gateway.access import Access
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.cache_check import require_whole_cache
from marketsim.gateway.call import Call
from marketsim.gateway.ledger import Spending
from marketsim.gateway.purchasing import Purchasing
from marketsim.gateway.validity_stop import FirstAnswers
from marketsim.messages import Answer, Request
from marketsim.store.free_runs import FreeProviders
from marketsim.store.workspace import Workspace

REPLAY_MISS = "an answer is not in the cache, and gateway.replay_only forbids buying it"


@dataclass
class Status:
    answered: int = 0
    bought: Counter[int] = field(default_factory=Counter)  # The key is the tag that came with the requests.
    spending: Spending | None = None  # It leaves out open reservations, and is None until buying starts.
    stopped: str | None = None
    trouble: str | None = None  # A failure that is being retried.


class Gateway:
    """All methods must run on one event loop. Files are opened when a provider first needs them."""

    def __init__(self, workspace: Workspace, settings: GatewaySettings) -> None:
        self._workspace = workspace
        self._settings = settings
        self._free = FreeProviders(workspace)
        self._status = Status()
        self._cache: ResponseCache | None = None
        self._purchasing: Purchasing | None = None
        self._in_flight: dict[str, asyncio.Task[Answer]] = {}
        self._closed = False

    async def open_for_purchases(self, access: Access, first_answers: FirstAnswers) -> None:
        """Until this is called, a miss is an error. It takes the spend lock, which refuses a second launch."""
        require_whole_cache(self._workspace)
        self._purchasing = Purchasing(self._workspace, self._settings, access, self._stored(), first_answers)

    async def answer(self, requests: Sequence[Request], tag: int = 0) -> list[Answer]:
        """Answers all of the requests, in order, or raises UnfinishedError. What was bought is stored either way."""
        free = [self._free.answer(request) for request in requests]
        called = [self._one(request, tag) for request, answer in zip(requests, free, strict=True) if answer is None]
        results, answers = iter(await asyncio.gather(*called, return_exceptions=True)), []
        for answer in free:
            result = answer or next(results)
            if isinstance(result, BaseException):
                raise UnfinishedError(self._cause(result)) from None
            answers.append(result)
        self._status.answered += len(answers)
        return answers

    async def status(self) -> Status:
        if self._purchasing:
            self._status.spending, self._status.stopped = self._purchasing.spending, self._purchasing.stopped
            self._status.trouble = self._purchasing.trouble
        return self._status

    async def close(self) -> Status:
        """Sends nothing more, and waits for the answers that are already being paid for."""
        self._closed = True
        status = replace(await self.status())
        if self._purchasing:
            await self._purchasing.close()
            status.spending = self._purchasing.spending
        if self._cache:
            self._cache.close()
        return status

    async def _one(self, request: Request, tag: int) -> Answer:
        if self._closed:
            raise UnfinishedError("the launch was stopped")
        call = Call(request)
        if call.key in self._in_flight:
            answer = await asyncio.shield(self._in_flight[call.key])
            return replace(answer, billed_usd=0.0, cached_hit=True, latency_s=0.0, attempts=0)
        if stored := self._stored().get(call.key):
            return stored
        if self._purchasing is None:
            raise UnfinishedError(REPLAY_MISS)
        # Shielded: a caller that goes away must not lose an answer that is being paid for.
        task = self._in_flight[call.key] = self._purchasing.start(call)
        task.add_done_callback(lambda _: self._in_flight.pop(call.key))
        answer = await asyncio.shield(task)
        self._status.bought[tag] += 1
        return answer

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, asyncio.CancelledError):
            return (self._purchasing and self._purchasing.stopped) or "the launch was stopped"
        if isinstance(error, UnfinishedError | InputError):
            return str(error)
        return f"the gateway failed: {described(error)}"

    def _stored(self) -> ResponseCache:
        if self._cache is None:
            self._workspace.require_writable()
            self._workspace.create()
            self._cache = ResponseCache(self._workspace.cache)
        return self._cache
