"""What a shock of the user's own can see and do."""

from collections.abc import Mapping

from marketsim.config.market import CASH_PER_STEP
from marketsim.config.shocks import Shock
from marketsim.economy.news import Headline
from marketsim.errors import InputError, nearest
from marketsim.exchange.orders import BUY, MARKET, MAX_LOTS, OUTSIDE_SELLER, SELL, Order
from marketsim.simulation.floor import Floor, Seat
from marketsim.streams import Stream
from marketsim.traders.intents import cancel


def withdraw(floor: Floor, seat: Seat, until_tick: int) -> None:
    seat.away_until = max(seat.away_until, until_tick)
    floor.send(seat, cancel())


class Levers:
    """Given to the shock's function at the start of each tick of its duration. They act on the shock's asset."""

    def __init__(
        self, shock: Shock, floor: Floor, classical: Mapping[str, list[Seat]], price_step: float, random: Stream
    ) -> None:
        self.size = shock.size
        self.duration = shock.duration
        self.random = random
        self._shock = shock
        self._floor = floor
        self._ledger = floor.exchange.ledger
        self._classical = classical
        self._price_step = price_step

    @property
    def tick(self) -> int:
        return self._ledger.log.tick

    @property
    def elapsed_ticks(self) -> int:
        """0 in the shock's first tick."""
        return self.tick - self._shock.tick

    @property
    def mid(self) -> float:
        return self._floor.exchange.venues[self._shock.asset].quote.double_mid * self._price_step / 2

    @property
    def supply_lots(self) -> int:
        return self._ledger.supply[self._shock.asset]

    def sell(self, lots: int) -> None:
        """An outsider brings new lots and sells them at the market."""
        self._ledger.endow(OUTSIDE_SELLER, 0, _checked(lots), self._shock.asset)
        self._floor.exchange.submit(OUTSIDE_SELLER, Order(MARKET, SELL, int(lots), asset=self._shock.asset))

    def buy(self, lots: int) -> None:
        """An outsider brings twice the cash that the lots cost at the midpoint, and buys them at the market."""
        self._ledger.endow(OUTSIDE_SELLER, 2 * _checked(lots) * self._ledger.marks[self._shock.asset], 0)
        self._floor.exchange.submit(OUTSIDE_SELLER, Order(MARKET, BUY, int(lots), asset=self._shock.asset))

    def pay(self, cash: float) -> None:
        """Gives every solvent trader this much, in currency."""
        least = self._price_step / CASH_PER_STEP
        most = least * 2**63 / len(self._ledger.customers)
        if not least / 2 < cash < most:
            raise ValueError(f"a shock's payment must be from {least:g} to {most:.3g}, not {cash}")
        units = round(cash / self._price_step * CASH_PER_STEP)
        for account in self._ledger.customers:
            if account.slot >= 0 and not account.frozen:
                self._ledger.endow(account.slot, units, 0)

    def pause(self, type_name: str, ticks: int) -> None:
        """The classical traders of this type cancel their orders and stay away."""
        if type_name not in self._classical:
            raise InputError(f"there is no type {type_name} to pause; {nearest(type_name, self._classical)}")
        for seat in self._classical[type_name]:
            withdraw(self._floor, seat, self.tick + int(ticks))

    def announce(self, text: str) -> None:
        """Adds a headline to the news of this tick."""
        headlines = self._floor.economies[self._shock.asset].headlines
        earlier = sum(headline.tick <= self.tick for headline in headlines)
        headlines.insert(earlier, Headline(self.tick, str(text)[:500]))


def _checked(lots: int) -> int:
    if not 1 <= lots <= MAX_LOTS or lots != int(lots):
        raise ValueError(f"a shock's lots must be a whole number from 1 to {MAX_LOTS:,}, not {lots}")
    return int(lots)
