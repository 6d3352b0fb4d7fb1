"""Whether a failed attempt is repeated, and after how long. `providers/http_errors.py` classifies the failures."""

import random
import time
from dataclasses import dataclass

from marketsim.errors import UnfinishedError
from marketsim.gateway.call import Call
from marketsim.gateway.outage import Outage
from marketsim.gateway.providers.adapter import AttemptError
from marketsim.gateway.rate_limit import RateLimit

FIRST_BACKOFF_S = 0.5
LONGEST_BACKOFF_S = 60.0
THROTTLE_PATIENCE_S = 900.0
MAX_ATTEMPTS_IF_NEVER_REACHED = 3
TRIES_OF_A_PROMPT = 3  # After this many, a filtered prompt or an empty reply is taken for the model's answer.


class FatalError(UnfinishedError):
    """No other call can be expected to do better, so the whole launch stops."""


@dataclass
class Tries:
    """One call's attempts that brought no answer."""

    all: int = 0
    failures: int = 0
    filtered_or_empty: int = 0
    throttles: int = 0  # These count from when the model last answered any call.
    answers_at_first_failure: int = 0
    answers_at_last_throttle: int = 0


class RetryPolicy:
    """Follows the failures and the answers of all calls to one model."""

    def __init__(self, max_attempts: int, limit: RateLimit) -> None:
        self.outage = Outage()
        self._max_attempts = max_attempts
        self._limit = limit
        self._answers = 0
        self._throttled_since: float | None = None

    def answered(self) -> None:
        self._answers += 1
        self._throttled_since = None
        self.outage.end()

    def is_last_try_of_the_prompt(self, tries: Tries) -> bool:
        return tries.filtered_or_empty + 1 >= min(TRIES_OF_A_PROMPT, self._max_attempts)

    def wait_after(self, call: Call, error: AttemptError, tries: Tries, cause: str) -> float:
        """Counts the failure, and returns the seconds until the next attempt. Raises if there should be none."""
        if error.fatal or (error.empty and self.is_last_try_of_the_prompt(tries)):
            raise FatalError(cause)
        tries.all += 1
        tries.filtered_or_empty += error.filtered or error.empty
        if error.filtered:
            return _delay_s(error, tries.filtered_or_empty)
        if error.throttled:
            tries.throttles = 1 + (tries.throttles if self._answers == tries.answers_at_last_throttle else 0)
            tries.answers_at_last_throttle = self._answers
            return self._pause(cause, _delay_s(error, tries.throttles))

        tries.failures += 1
        if tries.failures == 1:
            tries.answers_at_first_failure = self._answers
        self.outage.failed(call)
        if error.unreachable and not self._answers and tries.failures >= MAX_ATTEMPTS_IF_NEVER_REACHED:
            raise FatalError(f"{cause}; check provider.base_url and the network")
        delay = _delay_s(error, tries.failures)
        if delay > THROTTLE_PATIENCE_S:
            raise FatalError(f"{cause}; it asks for {delay:.0f} s more")
        if tries.failures >= self._max_attempts:
            raise (UnfinishedError if self.others_work(tries) else FatalError)(f"{cause} ({tries.failures} attempts)")
        return delay

    def others_work(self, tries: Tries) -> bool:
        """Whether the model has answered other calls since this one first failed."""
        return tries.failures > 0 and self._answers > tries.answers_at_first_failure and self.outage.trial_call is None

    def _pause(self, cause: str, delay: float) -> float:
        """Holds back every call to this model."""
        self._throttled_since = self._throttled_since or time.monotonic()
        silence = time.monotonic() - self._throttled_since
        if silence + delay > THROTTLE_PATIENCE_S:
            raise FatalError(f"{cause}; it has served nothing for {silence:.0f} s and asks for {delay:.0f} s more")
        self._limit.pause(delay)
        return delay


def _delay_s(error: AttemptError, count: int) -> float:
    backoff = min(FIRST_BACKOFF_S * 2.0 ** min(count - 1, 20), LONGEST_BACKOFF_S)
    return error.retry_after_s or backoff * random.uniform(0.75, 1.25)
