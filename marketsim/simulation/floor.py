"""The trading floor: wakes traders, shows them the market, and carries their orders to the exchange."""

import copy
import math
from typing import Any, Final

from librt.strings import BytesWriter, write_i64_le
from mypy_extensions import i64, mypyc_attr

from marketsim.config.run import RunConfig
from marketsim.economy.news import Economy
from marketsim.economy.signals import PrivateSignals
from marketsim.exchange.engine import Exchange
from marketsim.simulation.slots import Slot
from marketsim.streams import Stream
from marketsim.traders.compiled_base import CompiledTrader
from marketsim.traders.intents import Intent, as_intents
from marketsim.traders.loading import Recipe
from marketsim.traders.observation import Observation, PublicRecord

TICK_COLUMNS: Final = (
    "double_mid", "bid", "ask", "dividend", "volume", "bid_depth5", "ask_depth5", "halted", "margin_calls",
    "bankruptcies",
)  # fmt: skip


class TraderFactory:
    """What the traders of one type share in one asset."""

    def __init__(self, recipe: Recipe, activity: float, random: Stream) -> None:
        self._build = recipe.build
        self._parameters = recipe.parameters
        self._mutable = any(isinstance(value, (list, dict, set)) for _, value in recipe.parameters)
        self.random = random
        self.activity = activity
        self.waking_rate = -math.log1p(-activity) if activity < 1.0 else math.inf

    def trader(self, slot: Slot) -> Any:
        trader = self._build()
        for name, value in copy.deepcopy(self._parameters) if self._mutable else self._parameters:
            setattr(trader, name, value)
        if isinstance(trader, CompiledTrader):  # The same statement, which compiles to three plain stores.
            trader.random, trader.style, trader.endowment_lots = self.random, slot.style, slot.lots
        else:
            trader.random, trader.style, trader.endowment_lots = self.random, slot.style, slot.lots
        return trader


@mypyc_attr(acyclic=True)
class Seat:
    """One slot's place in the market for one asset."""

    def __init__(self, slot: Slot, asset: i64, factory: TraderFactory) -> None:
        self.slot: i64 = slot.number
        self.asset = asset
        self.factory: Final = factory
        self.latency_ticks = slot.latency_ticks
        self.signal_error_bp = slot.signal_error_bp
        self.away_until = 0
        self._drawn = slot
        self._trader: Any = None
        self._compiled: CompiledTrader | None = None  # The same trader, if it is a compiled copy.

    @property
    def trader(self) -> Any:
        """Made when it is first needed: in a large population, many never wake."""
        if self._trader is None:
            self._trader = trader = self.factory.trader(self._drawn)
            self._compiled = trader if isinstance(trader, CompiledTrader) else None
        return self._trader

    def decide(self, market: Observation) -> list[Intent]:
        trader = self.trader
        if self._compiled is not None:
            return self._compiled.decide(market)
        return as_intents(trader.decide(market), trader)


class Floor:
    def __init__(self, exchange: Exchange, economies: list[Economy], config: RunConfig, seed: int) -> None:
        price_step: float = config.market.price_step
        persistence_ticks: int = config.population.signal_persistence_ticks
        self.exchange: Final = exchange
        self.rows: Final = BytesWriter()  # TICK_COLUMNS as packed 64-bit integers, for each tick and asset.
        self.economies = economies
        self._price_step = price_step
        self._public: Final = [PublicRecord(venue.asset, price_step, venue.quote) for venue in exchange.venues]
        self._values: Final = [0.0 for _ in economies]
        self._dividends = [0 for _ in economies]
        self._calendar: Final[list[list[Seat]]] = [[] for _ in range(config.market.ticks)]
        self._waking: Final = [Stream(seed, f"waking {venue.asset}") for venue in exchange.venues]
        self.signals: Final = [
            PrivateSignals(Stream(seed, f"signals {venue.asset}"), persistence_ticks) for venue in exchange.venues
        ]

    def schedule_all(self, seats: list[list[Seat]], apart_from: set[int]) -> None:
        """`seats` is by asset, then by slot."""
        for slot in range(len(seats[0])):
            if not (apart_from and slot in apart_from):
                for of_asset in seats:
                    self.schedule(of_asset[slot], -1)

    def schedule(self, seat: Seat, after_tick: i64) -> None:
        """Books the seat's next turn. The wait is geometric, so an idle trader costs nothing."""
        if seat.factory.activity <= 0.0:
            return
        wait = 0.0
        if seat.factory.activity < 1.0:
            wait = self._waking[seat.asset].at(seat.slot, after_tick).exponential() / seat.factory.waking_rate
        if wait < float(len(self._calendar) - after_tick - 1):
            self._calendar[after_tick + 1 + i64(int(wait))].append(seat)

    def pay_dividends(self, tick: int) -> None:
        ledger = self.exchange.ledger
        cash_per_currency = float(ledger.rules.cash_per_step) / self._price_step
        for asset, economy in enumerate(self.economies):
            self._dividends[asset] = int(economy.dividend[tick] * cash_per_currency + 0.5)
            ledger.pay_dividend(asset, self._dividends[asset])
            public = self._public[asset]
            public.last_dividend = float(self._dividends[asset]) / cash_per_currency
            public.last_price = max(public.last_price - public.last_dividend, self._price_step)

    def publish_news(self, tick: int) -> None:
        for asset, economy in enumerate(self.economies):
            self._values[asset] = economy.value[tick]
            public = self._public[asset]
            public.tick = tick
            public.halted = self.exchange.venues[asset].halted
            public.public_value = economy.public_value[tick]
            public.news_estimate = economy.news_estimate[tick]
            told, headlines = public.headlines, economy.headlines
            while len(told) < len(headlines) and headlines[len(told)].tick <= tick:
                told.append(headlines[len(told)])

    def wake(self, tick: int) -> None:
        accounts = self.exchange.ledger.accounts
        for seat in self._calendar[tick]:
            if accounts[seat.slot].frozen:
                continue
            self.schedule(seat, tick)
            if tick >= seat.away_until:
                seat.factory.random.at(seat.slot, tick)
                for intent in seat.decide(self.observe(seat)):
                    self.send(seat, intent)
        self._calendar[tick].clear()

    def observe(self, seat: Seat) -> Observation:
        asset, ledger = seat.asset, self.exchange.ledger
        account, value = ledger.accounts[seat.slot], self._values[asset]
        return Observation(self._public[asset], ledger, account, value, seat.signal_error_bp, self.signals[asset])

    def send(self, seat: Seat, intent: Intent) -> int:
        """Returns the exchange's id of the order."""
        return self.exchange.submit(seat.slot, intent.to_order(seat.asset, self._price_step), seat.latency_ticks)

    def close_tick(self) -> None:
        exchange = self.exchange
        exchange.close_tick()
        for venue in exchange.venues:
            quote, public, dividend = venue.quote, self._public[venue.asset], self._dividends[venue.asset]
            public.close_tick(quote, public.last_dividend if dividend else 0.0)
            if venue.volume:
                public.record_trade(venue.last_price, venue.last_aggressor)
            self._dividends[venue.asset] = 0
            first, rows = venue.asset == 0, self.rows  # Margin belongs to accounts, so it is counted once.
            write_i64_le(rows, quote.double_mid)
            write_i64_le(rows, quote.bid)
            write_i64_le(rows, quote.ask)
            write_i64_le(rows, dividend)
            write_i64_le(rows, venue.volume)
            write_i64_le(rows, quote.bid_depth)
            write_i64_le(rows, quote.ask_depth)
            write_i64_le(rows, int(venue.halted))
            write_i64_le(rows, exchange.margin.calls if first else 0)
            write_i64_le(rows, exchange.margin.bankruptcies if first else 0)
