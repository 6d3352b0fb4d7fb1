"""Replays a run's events into a LOBSTER pair. docs/real-data.md says what each event becomes."""

import bisect
import contextlib
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketsim.data import lobster
from marketsim.data.lobster import NANOSECONDS, NO_PRICE, PRICE_UNITS, Pair
from marketsim.errors import InputError

OPEN_S = 34_200  # 09:30, since tools drop what lies outside Nasdaq's hours.
DATE = "2000-01-03"
MAX_LEVELS = 200
_BUY, _SELL = 1, -1
_SHOWN = ("accept", "trade", "cancel", "expire", "halt", "resume", "auction")
_WHILE_MATCHING = ("self_trade", "unfilled", "insufficient_cash", "halted")  # Cancels that an arriving order causes.


def write_pair(events: pd.DataFrame, folder: Path, ticker: str, *, price_step: float, asset: int, levels: int) -> Pair:
    """For a continuous book. Tick t is the second that starts t seconds after 09:30."""
    units = round(price_step * PRICE_UNITS)
    if not math.isclose(units, price_step * PRICE_UNITS):
        raise InputError(f"market.price_step is {price_step:g}, and LOBSTER's prices are multiples of 0.0001")
    if not 1 <= levels <= MAX_LEVELS:
        raise InputError(f"--levels is {levels}; it must be from 1 to {MAX_LEVELS}")
    end_s = OPEN_S + int(events["tick"].max()) + 1
    pair = Pair.named(folder, re.sub(r"[^\w.]|_", "-", ticker), DATE, OPEN_S, end_s, levels)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _whole(pair.messages) as write_message, _whole(pair.book) as write_book:
            replay = _Replay(units, levels, write_message, write_book)
            for event in _timed(events, asset).itertuples():
                replay.apply(event)
            replay.end_tick()
    except OSError as error:
        raise InputError(f"cannot write to {folder} ({error.strerror}); choose another folder with --out") from None
    return pair


@contextlib.contextmanager
def _whole(path: Path) -> Iterator[Callable[[str], object]]:
    partial = path.with_name(f".partial-{path.name}")
    try:
        with partial.open("w", encoding="ascii", newline="") as file:
            yield file.write
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _timed(events: pd.DataFrame, asset: int) -> pd.DataFrame:
    """A tick's events are spread evenly over its second. The first only opens the tick, so none falls on its edge."""
    by_tick = events.groupby("tick")["tick"]
    within = by_tick.cumcount().to_numpy() * NANOSECONDS // by_tick.transform("size").to_numpy()
    timed = events[["kind", "order", "other_order", "side", "price", "lots", "reason"]].assign(
        time=(events["tick"].to_numpy(np.int64) + OPEN_S) * NANOSECONDS + within
    )
    return timed[(events["kind"] == "tick") | (events["kind"].isin(_SHOWN) & (events["asset"] == asset))]


@dataclass
class _Order:
    id: int
    side: int
    price: int
    lots: int


class _Side:
    def __init__(self, side: int, levels: int) -> None:
        self._side = side
        self._levels = levels
        self._prices: list[int] = []  # Best first.
        self._lots: dict[int, int] = {}
        self.cells = [f"{-side * NO_PRICE},0"] * levels

    def change(self, price: int, lots: int) -> None:
        if price not in self._lots:
            bisect.insort(self._prices, price, key=lambda level: -self._side * level)
        self._lots[price] = self._lots.get(price, 0) + lots
        if not self._lots[price]:
            del self._lots[price]
            self._prices.remove(price)
        shown = [f"{level},{self._lots[level]}" for level in self._prices[: self._levels]]
        self.cells = shown + [f"{-self._side * NO_PRICE},0"] * (self._levels - len(shown))


class _Replay:
    """An accepted order stays out of sight until it has matched, or its auction is over, so the book never crosses."""

    def __init__(
        self, units: int, levels: int, write_message: Callable[[str], object], write_book: Callable[[str], object]
    ) -> None:
        self._units = units
        self._write_message = write_message
        self._write_book = write_book
        self._sides = {side: _Side(side, levels) for side in (_BUY, _SELL)}
        self._resting: dict[int, _Order] = {}
        self._unseen: dict[int, _Order] = {}
        self._reopening = False
        self._time = 0

    def apply(self, event: Any) -> None:
        kind = event.kind
        if kind == "tick":
            self.end_tick()
        elif kind not in ("trade", "halt") and not (kind == "cancel" and event.reason in _WHILE_MATCHING):
            if not self._reopening:
                self._rest_unseen()
            self._time = event.time  # All that one order causes shares its time.

        if kind == "accept":
            self._unseen[event.order] = _Order(event.order, event.side, event.price * self._units, event.lots)
        elif kind == "trade":
            self._trade(event)
        elif kind in ("cancel", "expire") and not self._unseen.pop(event.order, None):
            self._reduce(lobster.DELETE, self._resting[event.order], event.lots)
        elif kind == "halt":
            self._notice(lobster.HALTED)
        elif kind == "resume":
            self._reopening = True
            self._notice(lobster.QUOTING)

    def end_tick(self) -> None:
        self._rest_unseen()
        if self._reopening:
            self._reopening = False
            self._notice(lobster.TRADING)

    def _trade(self, event: Any) -> None:
        in_auction = event.side == 0
        if in_auction:
            self._emit(lobster.CROSS_TRADE, -1, event.lots, event.price * self._units, _SELL)
        for number in (event.order, event.other_order):
            if number in self._unseen:
                self._unseen[number].lots -= event.lots
                continue
            order = self._resting[number]
            removal = lobster.DELETE if event.lots == order.lots else lobster.PARTIAL_CANCEL
            self._reduce(removal if in_auction else lobster.EXECUTION, order, event.lots)

    def _rest_unseen(self) -> None:
        for order in self._unseen.values():
            if order.lots:
                if order.price >= NO_PRICE:
                    raise InputError(
                        f"order {order.id} rests at {order.price / PRICE_UNITS:,.2f}, and LOBSTER's prices end below "
                        "1,000,000; export a run with lower prices"
                    )
                self._resting[order.id] = order
                self._sides[order.side].change(order.price, order.lots)
                self._emit(lobster.NEW, order.id, order.lots, order.price, order.side)
        self._unseen.clear()

    def _reduce(self, kind: int, order: _Order, lots: int) -> None:
        order.lots -= lots
        if not order.lots:
            del self._resting[order.id]
        self._sides[order.side].change(order.price, -lots)
        self._emit(kind, order.id, lots, order.price, order.side)

    def _notice(self, state: int) -> None:
        self._emit(lobster.HALT, 0, 0, state, _SELL)

    def _emit(self, kind: int, order: int, lots: int, price: int, direction: int) -> None:
        seconds, nanoseconds = divmod(self._time, NANOSECONDS)
        self._write_message(f"{seconds}.{nanoseconds:09d},{kind},{order},{lots},{price},{direction}\n")
        levels = zip(self._sides[_SELL].cells, self._sides[_BUY].cells, strict=True)
        self._write_book(",".join(map(",".join, levels)) + "\n")
