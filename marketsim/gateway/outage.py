"""While a server fails every call, only one call keeps trying: each failed attempt may count against the ceiling."""

import asyncio

from marketsim.gateway.call import Call

CALLS_FAILED_IN_A_ROW = 4


class Outage:
    """While `trial_call` is set, every other call waits. The first answer ends the outage."""

    def __init__(self) -> None:
        self.trial_call: Call | None = None
        self._failed: set[str] = set()  # Since the last answer.
        self._over = asyncio.Event()

    async def wait(self, call: Call) -> None:
        while self.trial_call not in (None, call):
            await self._over.wait()

    def failed(self, call: Call) -> None:
        self._failed.add(call.key)
        if self.trial_call is None and len(self._failed) >= CALLS_FAILED_IN_A_ROW:
            self.trial_call = call
            self._over.clear()

    def end(self) -> None:
        self._failed.clear()
        self.trial_call = None
        self._over.set()
