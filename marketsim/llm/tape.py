"""The public record of trading in one asset. It names no trader, and is given only what has happened."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from marketsim.config.llm import Llm
from marketsim.llm.decision import Side


class Trade(NamedTuple):
    tick: int
    price: float
    lots: int
    side: Side | None  # That of the order that arrived; None in an auction.


Print = tuple[int, float, int, Side | None]
"""A `Trade` as a plain tuple, which is quicker to make."""


class Level(NamedTuple):
    price: float
    lots: int


class PastPeriod(NamedTuple):
    market: int
    number: int  # From 1.
    price: float | None  # Weighted by volume; None without a trade.
    volume: int | None
    dividend: float | None  # Paid at its end.


class Tape:
    def __init__(self, llm: Llm, market_number: int = 1, earlier_periods: Iterable[PastPeriod] = ()) -> None:
        """`earlier_periods` are those of the markets before this one."""
        self.clearing_price: float | None = None  # That of the last auction that traded.
        self.bid_levels: tuple[Level, ...] = ()  # As they were when the quotes were last published, best first.
        self.ask_levels: tuple[Level, ...] = ()
        self.periods = deque(earlier_periods, llm.past_periods)
        self._market_number = market_number
        self._period = 1
        self._period_lots = 0
        self._period_turnover = 0.0
        self._lots_by_tick: dict[int, int] = {}
        self._trades: deque[Print] = deque(maxlen=llm.recent_trades)

    @property
    def trades(self) -> list[Trade]:
        """The latest, oldest first."""
        return [Trade(*trade) for trade in self._trades]

    def volume(self, tick: int, ticks: int) -> int:
        """The lots that traded in that many ticks before this one."""
        return sum(self._lots_by_tick.get(past, 0) for past in range(max(tick - ticks, 0), tick))

    def record_trade(self, trade: Print) -> None:
        tick, price, lots, side = trade
        self._period_lots += lots
        self._period_turnover += lots * price
        self._lots_by_tick[tick] = self._lots_by_tick.get(tick, 0) + lots
        self._trades.append(trade)
        if side is None:
            self.clearing_price = price

    def end_period(self, dividend: float | None) -> None:
        lots = self._period_lots
        price = self._period_turnover / lots if lots else None
        self.periods.append(PastPeriod(self._market_number, self._period, price, lots, dividend))
        self._period, self._period_lots, self._period_turnover = self._period + 1, 0, 0.0

    def end_market(self, periods: int) -> None:
        """The last period ends without a dividend of its own: none is paid, or it is part of the final payment."""
        if self._period <= periods:
            self.end_period(None)
        else:
            self.periods[-1] = self.periods[-1]._replace(dividend=None)
