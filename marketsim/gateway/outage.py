"""While a server fails every call, only one call keeps trying: each failed attempt may count against the ceiling."""

import asyncio

from marketsim.gateway.call import Call

CALLS_FAILED_IN_A_ROW = 4


class Outage:
    def __init__(self) -> None:
        self.scout: Call | None = None
        self._failed: set[str] = set()  # Since the last answer.
        self._over = asyncio.Event()

    async def wait(self, call: Call) -> None:
        while self.scout not in (None, call):
            await self._over.wait()

    def failed(self, call: Call) -> None:
        self._failed.add(call.key)
        if self.scout is None and len(self._failed) >= CALLS_FAILED_IN_A_ROW:
            self.scout = call
            self._over.clear()

    def end(self) -> None:
        self._failed.clear()
        self.scout = None
        self._over.set()
