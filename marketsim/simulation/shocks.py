"""Carries out what shocks do to a running market. `config/shocks/` says what each kind does, and when."""

import functools
import math
from collections.abc import Callable, Container
from dataclasses import dataclass

from marketsim.config.run import RunConfig
from marketsim.config.shocks import SHOCKS, Shock
from marketsim.exchange import events
from marketsim.exchange.orders import MARKET, MILLION, OUTSIDE_SELLER, SELL, Order
from marketsim.extensions import function
from marketsim.simulation.floor import Floor, Seat
from marketsim.simulation.levers import Levers, withdraw
from marketsim.simulation.slots import Slot
from marketsim.streams import Stream


@dataclass(frozen=True)
class ShockedMarket:
    """The parts of a simulation that shocks reach."""

    config: RunConfig
    seed: int
    floor: Floor
    slots: list[Slot]
    seats: list[list[Seat]]  # By asset, then by slot.
    replaced: Container[int]

    def classical_seats(self, asset: int) -> dict[str, list[Seat]]:
        """By the name of their type."""
        by_type: dict[str, list[Seat]] = {name: [] for name in self.config.population.types}
        for slot, seat in zip(self.slots, self.seats[asset], strict=True):
            if slot.number not in self.replaced:
                by_type[slot.type].append(seat)
        return by_type


class ShockSchedule:
    def __init__(self, market: ShockedMarket) -> None:
        self._log, shocks = market.floor.exchange.log, market.config.shocks
        credit_left = [1.0] * len(shocks)
        self._shocks = [(shock, _Controls(market, shock, index, credit_left)) for index, shock in enumerate(shocks)]

    def apply(self, tick: int) -> None:
        for shock, controls in self._shocks:
            if tick == shock.tick:
                kind = list(SHOCKS).index(shock.kind)
                self._log.record(events.SHOCK, shock.asset, price=round(shock.size * MILLION), detail=kind)
            shock.act(controls, tick)


class _Controls:
    """The `MarketControls` of one shock. `credit_left` has an entry for each shock, and all of them share it."""

    def __init__(self, market: ShockedMarket, shock: Shock, index: int, credit_left: list[float]) -> None:
        self._market = market
        self._exchange = market.floor.exchange
        self._shock = shock
        self._index = index
        self._credit_left = credit_left
        self._random = Stream(market.seed, "shocks")

    def withdraw_makers(self, share: float, asset: int, until_tick: int) -> None:
        market = self._market
        types, draws = market.config.population.types, Stream(market.seed, "withdrawal")
        makers = [seat for name, seats in market.classical_seats(asset).items() if types[name].maker for seat in seats]
        makers.sort(key=lambda seat: draws.at(seat.slot, 0).bits())
        for seat in makers[: math.ceil(round(share * len(makers), 9))]:
            withdraw(market.floor, seat, until_tick)

    def limit_credit(self, share_left: float) -> None:
        """The limits of shocks that overlap multiply."""
        self._credit_left[self._index] = share_left
        credit = math.prod(self._credit_left)
        for slot in self._market.slots:
            account = self._exchange.ledger.accounts[slot.number]
            account.leverage_percent = int(100 + 100 * (slot.leverage - 1) * credit + 0.5)

    def bring_lots(self, share_of_supply: float, asset: int) -> None:
        lots = round(share_of_supply * sum(slot.lots for slot in self._market.slots))
        self._exchange.ledger.endow(OUTSIDE_SELLER, 0, lots, asset)

    def sell_brought_lots(self, asset: int, ticks_left: int) -> None:
        """Offers an even part of what is left, so lots that found no buyer are offered again until the end."""
        seller = self._exchange.ledger.accounts[OUTSIDE_SELLER]
        if left := seller.position(asset) - seller.offered(asset):
            self._exchange.submit(OUTSIDE_SELLER, Order(MARKET, SELL, -(-left // ticks_left), asset=asset))

    def call_own_function(self) -> None:
        self._random.at(self._index, self._exchange.log.tick)
        self._own_function()

    @functools.cached_property
    def _own_function(self) -> Callable[[], object]:
        market, shock = self._market, self._shock
        seats, price_step = market.classical_seats(shock.asset), market.config.market.price_step
        levers = Levers(shock, market.floor, seats, price_step, self._random)
        return functools.partial(function(str(shock.target), 1, shock.options), levers)
