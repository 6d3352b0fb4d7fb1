"""Shocks that act on the market itself. Those that act on value and news are in `economy/news.py`."""

import functools
import math
from collections.abc import Callable, Container
from typing import get_args

from marketsim.config.run import RunConfig
from marketsim.config.shocks import Shock
from marketsim.exchange import events
from marketsim.exchange.orders import MARKET, MILLION, OUTSIDE_SELLER, SELL, Order
from marketsim.extensions import function
from marketsim.simulation.floor import Floor, Seat
from marketsim.simulation.levers import Levers, withdraw
from marketsim.simulation.slots import Slot
from marketsim.streams import Stream

KINDS: tuple[str, ...] = get_args(Shock.model_fields["kind"].annotation)


class ShockSchedule:
    def __init__(
        self,
        config: RunConfig,
        floor: Floor,
        slots: list[Slot],
        seats: list[list[Seat]],
        replaced: Container[int],
        seed: int,
    ) -> None:
        self._config = config
        self._shocks = config.shocks
        self._floor = floor
        self._exchange = floor.exchange
        self._slots = slots
        self._seats = seats
        self._replaced = replaced
        self._seed = seed
        self._random = Stream(seed, "shocks")
        self._custom = {index: self._bound(shock) for index, shock in enumerate(config.shocks) if shock.target}

    def apply(self, tick: int) -> None:
        for index, shock in enumerate(self._shocks):
            if tick == shock.tick:
                size_ppm = round(shock.size * MILLION)
                self._exchange.log.record(events.SHOCK, shock.asset, price=size_ppm, detail=KINDS.index(shock.kind))
            if shock.kind == "liquidity" and tick == shock.tick:
                self._withdraw_makers(shock)
            elif shock.kind == "margin" and tick in (shock.tick, shock.end):
                self._set_caps(tick)
            elif shock.kind == "selloff" and shock.tick <= tick < shock.end:
                self._sell(shock, tick)
            elif shock.kind == "custom" and shock.tick <= tick < shock.end:
                self._random.at(index, tick)
                self._custom[index]()

    def _seats_by_type(self, asset: int) -> dict[str, list[Seat]]:
        by_type: dict[str, list[Seat]] = {name: [] for name in self._config.population.types}
        for slot, seats in zip(self._slots, self._seats, strict=True):
            if slot.number not in self._replaced:
                by_type[slot.type].append(seats[asset])
        return by_type

    def _bound(self, shock: Shock) -> Callable[[], object]:
        seats, price_step = self._seats_by_type(shock.asset), self._config.market.price_step
        levers = Levers(shock, self._floor, seats, price_step, self._random)
        return functools.partial(function(str(shock.target), 1, shock.options), levers)

    def _withdraw_makers(self, shock: Shock) -> None:
        types, draws = self._config.population.types, Stream(self._seed, "withdrawal")
        makers = [
            seat for name, seats in self._seats_by_type(shock.asset).items() if types[name].maker for seat in seats
        ]
        makers.sort(key=lambda seat: draws.at(seat.slot, 0).bits())
        for seat in makers[: math.ceil(round(shock.size * len(makers), 9))]:
            withdraw(self._floor, seat, shock.end)

    def _set_caps(self, tick: int) -> None:
        credit = math.prod(1 - s.size for s in self._shocks if s.kind == "margin" and s.tick <= tick < s.end)
        for slot in self._slots:
            self._exchange.ledger.accounts[slot.number].leverage_percent = int(
                100 + 100 * (slot.leverage - 1) * credit + 0.5
            )

    def _sell(self, shock: Shock, tick: int) -> None:
        """Offers an even part of what is left, so lots that found no buyer are offered again until the end."""
        ledger = self._exchange.ledger
        if tick == shock.tick:
            ledger.endow(OUTSIDE_SELLER, 0, round(shock.size * sum(slot.lots for slot in self._slots)), shock.asset)
        seller = ledger.accounts[OUTSIDE_SELLER]
        if left := seller.position(shock.asset) - seller.offered(shock.asset):
            self._exchange.submit(
                OUTSIDE_SELLER, Order(MARKET, SELL, -(-left // (shock.end - tick)), asset=shock.asset)
            )
