"""Buys answers from one model: each attempt passes the rate limit and the ceiling."""

import asyncio
import random
import re
import time
from collections.abc import Callable
from dataclasses import replace

from marketsim.config.providers import LocalProvider, RemoteProvider
from marketsim.errors import UnfinishedError
from marketsim.gateway import prices
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.call import Call
from marketsim.gateway.ceiling import Ceiling
from marketsim.gateway.outage import Outage
from marketsim.gateway.providers import ADAPTERS
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.traffic import RateLimit
from marketsim.llm.messages import Answer

FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 60.0
THROTTLE_PATIENCE_S = 900.0
ATTEMPTS_TO_REACH = 3


class FatalError(UnfinishedError):
    """No other call can be expected to do better, so the whole launch stops."""


class Line:
    def __init__(
        self,
        provider: RemoteProvider,
        key: str,
        max_attempts: int,
        limit: RateLimit,
        ceiling: Ceiling,
        cache: ResponseCache,
    ) -> None:
        self._adapter = ADAPTERS[provider.name](provider, key)
        self._key = key
        self._max_attempts = max_attempts
        self._ceiling = ceiling
        self._cache = cache
        self._limit = limit
        self._slots = asyncio.Semaphore(provider.concurrency if isinstance(provider, LocalProvider) else 10**6)
        self._outage = Outage()
        self._answers = 0
        self.trouble: str | None = None  # The latest failure that is worth another attempt.
        self._throttled_since: float | None = None

    async def buy(self, call: Call, sending: Callable[[bool], None]) -> Answer:
        """`sending` is told when a request is out, during which this must not be cancelled."""
        async with self._slots:
            try:
                return await self._keep_trying(call, sending)
            finally:
                if self._outage.scout is call:
                    self._outage.end()

    async def close(self) -> None:
        await self._adapter.close()

    async def _keep_trying(self, call: Call, sending: Callable[[bool], None]) -> Answer:
        failures = throttles = answers_at_first_failure = 0
        while True:
            await self._outage.wait(call)
            try:
                answer = await self._attempt(call, sending)
            except AttemptError as error:
                if error.throttled:
                    throttles += 1
                    self._throttled_since = self._throttled_since or time.monotonic()
                else:
                    failures += 1
                    answers_at_first_failure = self._answers if failures == 1 else answers_at_first_failure
                    self._outage.failed(call)
                delay = self._delay_s(error, throttles if error.throttled else failures)
                others_work = self._answers > answers_at_first_failure and self._outage.scout is None
                self._give_up_if_hopeless(call, error, delay, failures, others_work)
                if error.throttled:
                    self._limit.pause(delay)
                else:
                    self.trouble = f"{self._adapter.place}: {self._redacted(error)}"
                await asyncio.sleep(delay)
            else:
                self._answers += 1
                self._throttled_since = None
                self._outage.end()
                return replace(answer, attempts=failures + throttles + 1)

    async def _attempt(self, call: Call, sending: Callable[[bool], None]) -> Answer:
        tokens, reserved = call.size + call.provider.max_output_tokens, prices.worst_case(call.provider, call.size)
        await self._limit.start(tokens)
        try:
            attempt = await self._ceiling.reserve(call, reserved)
        except BaseException:
            self._limit.never_sent(tokens)
            raise
        sending(True)
        started, used, charged = time.monotonic(), tokens, reserved
        outcome, answer, details = "lost", None, {}
        try:
            reply = await self._send(call)
            if reply.usage and reply.usage.total:  # Without it, the worst case stands.
                used, charged = reply.usage.total, prices.cost(call.provider, reply.usage)
            usd = charged / prices.PICO
            answer = replace(reply.answer, cost_usd=usd, billed_usd=usd, cache_key=call.key)
            answer = replace(answer, latency_s=time.monotonic() - started)
            self._cache.store(call, answer)
            outcome = "answered"
            return answer
        except AttemptError as error:
            outcome, details = "failed", {"error": self._redacted(error)}
            if error.unbilled:
                outcome, used, charged = "released", 0, 0
            raise
        finally:
            self._limit.end(tokens, used)
            self._ceiling.settle(attempt, charged, outcome, answer, **details)
            sending(False)

    async def _send(self, call: Call) -> Reply:
        try:
            # The SDKs' own timeouts are per read, so a slow trickle would never meet them.
            async with asyncio.timeout(call.provider.timeout_s):
                return await self._adapter.send(call.body, self._limit.follow)
        except TimeoutError:
            raise AttemptError(f"no answer within provider.timeout_s={call.provider.timeout_s:g}") from None

    def _delay_s(self, error: AttemptError, count: int) -> float:
        backoff = min(FIRST_BACKOFF_S * 2.0 ** min(count - 1, 20), LONGEST_BACKOFF_S)
        return error.retry_after_s or backoff * random.uniform(0.75, 1.25)

    def _give_up_if_hopeless(
        self, call: Call, error: AttemptError, delay: float, failures: int, others_work: bool
    ) -> None:
        cause = f"{call.provider.name} at {self._adapter.place}: {self._redacted(error)}"
        if error.fatal:
            raise FatalError(cause)
        if error.unreachable and not self._answers and failures >= ATTEMPTS_TO_REACH:
            raise FatalError(f"{cause}; check provider.base_url and the network")
        silence = time.monotonic() - self._throttled_since if error.throttled and self._throttled_since else 0
        if silence + delay > THROTTLE_PATIENCE_S:
            raise FatalError(f"{cause}; it has served nothing for {silence:.0f} s and asks for {delay:.0f} s more")
        if failures >= self._max_attempts:
            raise (UnfinishedError if others_work else FatalError)(f"{cause} ({failures} attempts)")

    def _redacted(self, error: AttemptError) -> str:
        """Servers quote a bad key back, whole or in part, and HTTP libraries quote URLs that hold one."""
        secret = rf"{re.escape(self._key)}|\bsk-[\w*-]+|(?<=\?)\w+=\S+|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)"
        return " ".join(re.sub(secret, "[key]", str(error)).split())[:400]
