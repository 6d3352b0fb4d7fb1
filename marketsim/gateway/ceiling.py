"""The hard limit on spending."""

import asyncio
from typing import Any

from marketsim.errors import UnfinishedError
from marketsim.gateway.call import Call
from marketsim.gateway.ledger import SpendLedger
from marketsim.gateway.prices import PICO
from marketsim.messages import Answer


class Ceiling:
    def __init__(self, ledger: SpendLedger, ceiling_usd: float) -> None:
        self._ledger = ledger
        self._limit = round(ceiling_usd * PICO)
        self._open: dict[int, int] = {}
        self._queue = asyncio.Lock()
        self._settled = asyncio.Event()

    @property
    def settled(self) -> int:
        """Picodollars charged for attempts that are over."""
        return self._ledger.spending.charged - sum(self._open.values())

    async def reserve(self, call: Call, amount: int) -> int:
        """Waits while only other reservations are in the way: most of each comes back when it is settled."""
        async with self._queue:
            while amount and self._ledger.spending.charged + amount > self._limit:
                if self.settled + amount > self._limit:
                    raise UnfinishedError(
                        f"the ceiling of {self._limit / PICO:g} USD (gateway.ceiling_usd) was reached"
                    )
                self._settled.clear()
                await self._settled.wait()
            attempt = self._ledger.reserve(call, amount)
            self._open[attempt] = amount
            return attempt

    def settle(self, attempt: int, charged: int, outcome: str, answer: Answer | None = None, **details: Any) -> None:
        try:
            self._ledger.settle(attempt, charged, outcome, answer, **details)
        finally:
            del self._open[attempt]
            self._settled.set()
