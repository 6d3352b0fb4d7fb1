"""Rate limits for one model at one server."""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Iterable

WINDOW_S = 60.0


class RateLimit:
    """An attempt counts from its start until a minute after its end.

    It reached the server at some moment in between, so no minute there can hold more than the limit.
    """

    def __init__(
        self,
        requests_per_minute: int | None,
        tokens_per_minute: int | None,
        earlier: Iterable[tuple[float, int]],
        first_goes_alone: bool = True,
    ) -> None:
        """`earlier` has the age in seconds and the tokens of attempts before this gateway's, oldest first."""
        self._set = (requests_per_minute, tokens_per_minute)
        self._max_requests: float = requests_per_minute or math.inf
        self._max_tokens: float = tokens_per_minute or math.inf
        self._heard_from_server = not first_goes_alone
        self._ended = deque((time.monotonic() - age_s, tokens) for age_s, tokens in earlier)
        self._requests = len(self._ended)
        self._tokens = sum(tokens for _, tokens in self._ended)
        self._paused_until = 0.0
        self._queue = asyncio.Lock()
        self._changed = asyncio.Event()

    async def start(self, tokens: int) -> None:
        """Waits until an attempt of at most `tokens` may be sent."""
        async with self._queue:
            while (wait := self._wait_s(tokens)) > 0:
                self._changed.clear()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._changed.wait()
            self._requests += 1
            self._tokens += tokens

    def end(self, tokens_at_start: int, tokens_used: int) -> None:
        self._tokens += tokens_used - tokens_at_start
        self._ended.append((time.monotonic(), tokens_used))
        self._heard_from_server = True
        self._changed.set()

    def never_sent(self, tokens_at_start: int) -> None:
        self._requests -= 1
        self._tokens -= tokens_at_start
        self._changed.set()

    def follow(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        """Takes the limits that the server announced, where the user has set none."""
        self._max_requests = self._set[0] or requests_per_minute or self._max_requests
        self._max_tokens = self._set[1] or tokens_per_minute or self._max_tokens

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _wait_s(self, tokens: int) -> float:
        now = time.monotonic()
        while self._ended and self._ended[0][0] + WINDOW_S <= now:
            self._requests -= 1
            self._tokens -= self._ended.popleft()[1]
        if now < self._paused_until:
            return self._paused_until - now
        # The first attempt goes alone: its reply brings the limits, or shows that the key is bad.
        fits = (
            (self._heard_from_server or self._requests == len(self._ended))
            and self._requests < self._max_requests
            and self._tokens + tokens <= self._max_tokens
        )
        if fits or not self._requests:
            return 0
        return self._ended[0][0] + WINDOW_S - now if self._ended else WINDOW_S
