"""Buys answers from one model: each attempt passes the rate limit and the ceiling."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from marketsim.config.providers import EmbeddedProvider, LocalProvider, RemoteProvider
from marketsim.errors import UnfinishedError
from marketsim.gateway import prices, reply_checks
from marketsim.gateway.access import Access
from marketsim.gateway.api_keys import redacted, redacted_traceback
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.call import Call
from marketsim.gateway.ceiling import Ceiling
from marketsim.gateway.outage import Outage
from marketsim.gateway.providers import ADAPTERS
from marketsim.gateway.providers.adapter import AttemptError, Reply
from marketsim.gateway.rate_limit import RateLimit
from marketsim.messages import Answer

log = logging.getLogger(__name__)

FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 60.0
THROTTLE_PATIENCE_S = 900.0
ATTEMPTS_TO_REACH = 3
TRIES_OF_A_PROMPT = 3  # After this many, a filtered prompt or an empty reply is taken for the model's answer.


class FatalError(UnfinishedError):
    """No other call can be expected to do better, so the whole launch stops."""


@dataclass
class _Tries:
    """One call's attempts that brought no answer."""

    all: int = 0
    failures: int = 0
    rebuffs: int = 0  # Filtered prompts and empty replies.
    throttles: int = 0  # Since the model last answered any call.
    answers_at_first_failure: int = 0
    answers_at_last_throttle: int = 0


class ModelClient:
    """Makes the attempts at each call to one model, and decides whether a failed one is repeated.

    An attempt's worst case is reserved before it is sent and settled when it ends, and its answer is stored first.
    """

    def __init__(
        self,
        provider: RemoteProvider,
        access: Access,
        max_attempts: int,
        shared_slots: AbstractAsyncContextManager[object],
        limit: RateLimit,
        ceiling: Ceiling,
        cache: ResponseCache,
    ) -> None:
        self._adapter = ADAPTERS[provider.name](provider, access)
        self._key = access.key(provider)
        self._max_attempts = max_attempts
        self._ceiling = ceiling
        self._cache = cache
        self._limit = limit
        at_once = provider.concurrency if isinstance(provider, LocalProvider | EmbeddedProvider) else 10**6
        self._slots = asyncio.Semaphore(at_once)
        self._shared_slots = shared_slots
        self._outage = Outage()
        self._answers = 0
        self.trouble: str | None = None  # The latest failure that is worth another attempt.
        self.overcharged: str | None = None  # Set once a reply has cost more than its reservation allows for.
        self._throttled_since: float | None = None

    async def buy(self, call: Call, sending: Callable[[bool], None]) -> Answer:
        """`sending` is told when a request is out, during which this must not be cancelled."""
        # In this order, the calls that queue for a slow server hold no slot that another server could use.
        async with self._slots, self._shared_slots:
            try:
                return await self._keep_trying(call, sending)
            finally:
                if self._outage.trial_call is call:
                    self._outage.end()

    async def close(self) -> None:
        await self._adapter.close()

    async def _keep_trying(self, call: Call, sending: Callable[[bool], None]) -> Answer:
        tries = _Tries()
        while True:
            await self._outage.wait(call)
            last_try = tries.rebuffs + 1 >= min(TRIES_OF_A_PROMPT, self._max_attempts)
            try:
                answer = await self._attempt(call, sending, last_try, tries)
            except AttemptError as error:
                await asyncio.sleep(self._after_failure(call, error, tries, last_try))
                continue
            if answer.text.strip() or answer.stop == "truncated":  # An empty reply does not show that all is well.
                self._answers += 1
                self._throttled_since = None
                self._outage.end()
            return replace(answer, attempts=tries.all + 1)

    def _after_failure(self, call: Call, error: AttemptError, tries: _Tries, last_try: bool) -> float:
        """Returns how long to wait before the next attempt, or raises if there should be none."""
        cause = f"{call.provider.name} at {self._adapter.place}: {self._redacted(error)}"
        log.info("An attempt failed: %s", cause)
        if error.fatal and error.__context__:
            log.error("This is what made it fail.\n%s", redacted_traceback(error.__context__, self._key))
        if error.fatal or (error.empty and last_try):
            raise FatalError(cause)
        tries.all += 1
        tries.rebuffs += error.filtered or error.empty
        if error.filtered:
            return self._delay_s(error, tries.rebuffs)
        if error.throttled:
            tries.throttles = 1 + (tries.throttles if self._answers == tries.answers_at_last_throttle else 0)
            tries.answers_at_last_throttle = self._answers
            return self._pause(cause, self._delay_s(error, tries.throttles))

        tries.failures += 1
        if tries.failures == 1:
            tries.answers_at_first_failure = self._answers
        self._outage.failed(call)
        if error.unreachable and not self._answers and tries.failures >= ATTEMPTS_TO_REACH:
            raise FatalError(f"{cause}; check provider.base_url and the network")
        delay = self._delay_s(error, tries.failures)
        if delay > THROTTLE_PATIENCE_S:
            raise FatalError(f"{cause}; it asks for {delay:.0f} s more")
        if tries.failures >= self._max_attempts:
            raise (UnfinishedError if self._others_work(tries) else FatalError)(f"{cause} ({tries.failures} attempts)")
        self.trouble = f"{self._adapter.place}: {self._redacted(error)}"
        return delay

    def _others_work(self, tries: _Tries) -> bool:
        """Whether the model has answered other calls since this one first failed."""
        return tries.failures > 0 and self._answers > tries.answers_at_first_failure and self._outage.trial_call is None

    def _pause(self, cause: str, delay: float) -> float:
        """Holds back every call to this model."""
        self._throttled_since = self._throttled_since or time.monotonic()
        silence = time.monotonic() - self._throttled_since
        if silence + delay > THROTTLE_PATIENCE_S:
            raise FatalError(f"{cause}; it has served nothing for {silence:.0f} s and asks for {delay:.0f} s more")
        self._limit.pause(delay)
        return delay

    async def _attempt(self, call: Call, sending: Callable[[bool], None], last_try: bool, tries: _Tries) -> Answer:
        provider = call.provider
        tokens, reserved = call.size + provider.max_output_tokens, prices.worst_case(provider, call.size)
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
        except AttemptError as error:
            outcome, details = "failed", {"error": self._redacted(error)}
            if error.unbilled:
                outcome, used, charged = "released", 0, 0
            if not (error.filtered and last_try):
                raise
            refusal = Answer("", "refused", str(provider.model), cache_key=call.key, refusal=self._redacted(error))
            self._cache.store(call, refusal)
            return refusal
        else:
            used, charged = reply.usage.total or tokens, self._charge(call, reply, reserved)
            fault = reply_checks.fault(call, reply)
            # An empty reply is the model's own doing only if it recurs while the server answers other calls.
            if fault and not (fault.empty and last_try and self._others_work(tries)):
                outcome, details = "unusable", {"error": self._redacted(fault)}
                raise fault
            usd = charged / prices.PICO
            answer = replace(reply.answer, cost_usd=usd, billed_usd=usd, cache_key=call.key)
            answer = replace(answer, latency_s=time.monotonic() - started)
            self._cache.store(call, answer)
            outcome = "answered"
            return answer
        finally:
            self._limit.end(tokens, used)
            self._ceiling.settle(attempt, charged, outcome, answer, **details)
            sending(False)

    def _charge(self, call: Call, reply: Reply, reserved: int) -> int:
        wrote = reply.stop != "refused" or bool(reply.text) or not reply.usage.prompt
        at_our_prices = prices.charge(call.provider, reply.usage, call.size, reply.rate, wrote=wrote)
        stated = round(reply.stated_usd * prices.PICO)
        if reply.rate == prices.PRIORITY:
            self.overcharged = (
                f"{call.provider.name} answered on a priority tier, which is counted at twice the price, although "
                "provider.service_tier asks for another; check the bill and the project's settings at the provider"
            )
        elif stated > reserved:
            self.overcharged = (
                f"{self._adapter.place} says that one answer cost {reply.stated_usd:g} USD, which is more than "
                "provider.prices allow for, so the ceiling would not hold; correct the prices"
            )
        return max(at_our_prices, stated)

    async def _send(self, call: Call) -> Reply:
        deadline_s = call.provider.deadline_s
        try:
            # The SDKs' own timeouts are per read, so a slow trickle would never meet them.
            async with asyncio.timeout(deadline_s):
                return await self._adapter.send(call.request, call.body, self._limit.follow)
        except TimeoutError:
            raise AttemptError(f"no answer within provider.timeout_s={deadline_s:g}") from None

    def _delay_s(self, error: AttemptError, count: int) -> float:
        backoff = min(FIRST_BACKOFF_S * 2.0 ** min(count - 1, 20), LONGEST_BACKOFF_S)
        return error.retry_after_s or backoff * random.uniform(0.75, 1.25)

    def _redacted(self, error: AttemptError) -> str:
        return " ".join(redacted(str(error), self._key).split())[:400]
