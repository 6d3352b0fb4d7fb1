"""Shocks that act on the market itself. Those that act on value and news are in `economy/news.py`."""

import math
from collections.abc import Sequence
from typing import get_args

from marketsim.config.market import Shock
from marketsim.exchange import events
from marketsim.exchange.orders import MARKET, MILLION, OUTSIDE_SELLER, SELL, Order
from marketsim.simulation.floor import Floor, Seat
from marketsim.simulation.population import Slot
from marketsim.streams import Stream
from marketsim.traders.intents import cancel

KINDS: tuple[str, ...] = get_args(Shock.model_fields["kind"].annotation)


class ShockSchedule:
    def __init__(
        self, shocks: Sequence[Shock], floor: Floor, slots: list[Slot], makers: list[list[Seat]], seed: int
    ) -> None:
        self._shocks = shocks
        self._floor = floor
        self._exchange = floor.exchange
        self._slots = slots
        draws = Stream(seed, "withdrawal")
        self._makers = sorted(makers, key=lambda seats: draws.at(seats[0].slot, 0).bits())

    def apply(self, tick: int) -> None:
        for shock in self._shocks:
            if tick == shock.tick:
                size_ppm = round(shock.size * MILLION)
                self._exchange.log.record(events.SHOCK, shock.asset, price=size_ppm, detail=KINDS.index(shock.kind))
            if shock.kind == "liquidity" and tick == shock.tick:
                self._withdraw_makers(shock)
            elif shock.kind == "margin" and tick in (shock.tick, shock.end):
                self._set_caps(tick)
            elif shock.kind == "selloff" and shock.tick <= tick < shock.end:
                self._sell(shock, tick)

    def _withdraw_makers(self, shock: Shock) -> None:
        for seats in self._makers[: math.ceil(round(shock.size * len(self._makers), 9))]:
            seat = seats[shock.asset]
            seat.away_until = max(seat.away_until, shock.end)
            self._floor.send(seat, cancel())

    def _set_caps(self, tick: int) -> None:
        credit = math.prod(1 - s.size for s in self._shocks if s.kind == "margin" and s.tick <= tick < s.end)
        for slot in self._slots:
            self._exchange.ledger.accounts[slot.number].leverage_percent = round(
                100 + 100 * (slot.leverage - 1) * credit
            )

    def _sell(self, shock: Shock, tick: int) -> None:
        """Offers an even part of what is left, so lots that found no buyer are offered again until the end."""
        ledger = self._exchange.ledger
        if tick == shock.tick:
            ledger.endow(OUTSIDE_SELLER, 0, round(shock.size * sum(slot.lots for slot in self._slots)), shock.asset)
        seller = ledger.accounts[OUTSIDE_SELLER]
        if left := seller.lots[shock.asset] - seller.reserved_lots[shock.asset]:
            self._exchange.submit(
                OUTSIDE_SELLER, Order(MARKET, SELL, -(-left // (shock.end - tick)), asset=shock.asset)
            )
