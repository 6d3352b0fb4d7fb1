"""Follows the exchange's event log, and tells the tapes what is public and each blotter what is its own."""

from collections.abc import Mapping
from typing import Final

from librt.strings import read_i64_le

from marketsim.config.market import CASH_PER_STEP
from marketsim.exchange import events
from marketsim.exchange.book import BookSide
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BUY
from marketsim.llm.blotter import Blotter, Status
from marketsim.llm.decision import Side
from marketsim.llm.tape import Level, Tape

_ENDINGS: Final[dict[int, Status]] = {events.REJECT: "rejected", events.CANCEL: "cancelled", events.EXPIRE: "expired"}
_ROW_BYTES: Final = 8 * len(events.EVENT_COLUMNS)


def _offset(column: str) -> int:
    return 8 * events.EVENT_COLUMNS.index(column)


_TICK: Final = _offset("tick")
_KIND: Final = _offset("kind")
_ASSET: Final = _offset("asset")
_SLOT: Final = _offset("slot")
_ORDER: Final = _offset("order")
_SIDE: Final = _offset("side")
_PRICE: Final = _offset("price")
_LOTS: Final = _offset("lots")
_CASH: Final = _offset("cash")
_OTHER_SLOT: Final = _offset("other_slot")
_OTHER_ORDER: Final = _offset("other_order")
_DETAIL: Final = _offset("detail")


class Reports:
    """Only a prompt reads the tapes, so they are left behind until one is written."""

    def __init__(
        self, exchange: Exchange, price_step: float, blotters: Mapping[int, Blotter], tapes: list[Tape], levels: int
    ) -> None:
        """`tapes` has one for each asset, or is empty if nobody reads them."""
        self._exchange = exchange
        self._steps = 1 / price_step
        self._cash_units: float = CASH_PER_STEP * self._steps
        self._blotters: list[Blotter | None] = [None] * len(exchange.ledger.accounts)  # By slot.
        for slot, blotter in blotters.items():
            self._blotters[slot] = blotter
        self._tapes = tapes
        self._levels = levels
        self._quotes = [venue.quote for venue in exchange.venues]
        self._books: dict[int, tuple[list[int], list[int]]] = {}  # By asset, those that its tape has yet to be told.
        self._unprinted: list[bytes] = []

    def publish_levels(self) -> None:
        """At the end of a tick. They change only when the quotes do, so a sealed book stays sealed."""
        for venue in self._exchange.venues:
            if venue.quote is not self._quotes[venue.asset]:
                self._quotes[venue.asset] = quote = venue.quote
                bids, asks = self._best(venue.bids) if quote.bid else [], self._best(venue.asks) if quote.ask else []
                self._books[venue.asset] = bids, asks

    def _best(self, side: BookSide) -> list[int]:
        """The price and then the lots of each level."""
        numbers = []
        for place in range(min(self._levels, len(side.levels))):
            level = side.levels[-1 - place]
            numbers.append(level.price)
            numbers.append(level.lots)
        return numbers

    def catch_up(self) -> None:
        """Brings the blotters up to date."""
        log = self._exchange.log.new_event_bytes()
        if self._tapes:
            self._unprinted.append(log)
        row = 0
        while row < len(log):
            kind = _cell(log, row, _KIND)
            if kind == events.TRADE:
                self._confirm_fill(log, row, "buy", _SLOT, _ORDER, _CASH)
                self._confirm_fill(log, row, "sell", _OTHER_SLOT, _OTHER_ORDER, _DETAIL)
            elif kind in (events.ACCEPT, events.REJECT, events.CANCEL, events.EXPIRE):
                self._confirm_order(log, row, kind)
            row += _ROW_BYTES

    def _confirm_fill(self, log: bytes, row: int, side: Side, slot: int, order: int, fee: int) -> None:
        """The last three are the columns that belong to that side of the trade."""
        if (blotter := self._blotters[_cell(log, row, slot)]) is not None:
            tick, asset, lots = _cell(log, row, _TICK), _cell(log, row, _ASSET), _cell(log, row, _LOTS)
            paid = _cell(log, row, fee) / self._cash_units
            blotter.filled(_cell(log, row, order), tick, asset, side, lots, self._price(log, row), paid)

    def _confirm_order(self, log: bytes, row: int, kind: int) -> None:
        if (blotter := self._blotters[_cell(log, row, _SLOT)]) is None:
            return
        order, detail = _cell(log, row, _ORDER), _cell(log, row, _DETAIL)
        if kind == events.ACCEPT:
            blotter.accepted(order, _cell(log, row, _LOTS), self._price(log, row))
        else:
            blotter.ended(order, _cell(log, row, _TICK), _ENDINGS[kind], events.REASONS[detail] if detail else None)

    def tapes(self) -> list[Tape]:
        """As they stood at the last `catch_up`."""
        for log in self._unprinted:
            row = 0
            while row < len(log):
                self._print(log, row)
                row += _ROW_BYTES
        for asset, (bids, asks) in self._books.items():
            self._tapes[asset].bid_levels, self._tapes[asset].ask_levels = self._shown(bids), self._shown(asks)
        self._unprinted, self._books = [], {}
        return self._tapes

    def _shown(self, numbers: list[int]) -> tuple[Level, ...]:
        return tuple(Level(numbers[at] / self._steps, numbers[at + 1]) for at in range(0, len(numbers), 2))

    def _print(self, log: bytes, row: int) -> None:
        """An auction prints once, however many orders it matches."""
        kind = _cell(log, row, _KIND)
        if kind not in (events.TRADE, events.AUCTION, events.DIVIDEND):
            return
        tape = self._tapes[_cell(log, row, _ASSET)]
        tick, side, lots = _cell(log, row, _TICK), _cell(log, row, _SIDE), _cell(log, row, _LOTS)
        if kind == events.DIVIDEND:
            tape.end_period(_cell(log, row, _DETAIL) / self._cash_units)
        elif kind == events.AUCTION and lots:
            tape.record_trade((tick, self._price(log, row), lots, None))
        elif kind == events.TRADE and side:
            tape.record_trade((tick, self._price(log, row), lots, "buy" if side == BUY else "sell"))

    def _price(self, log: bytes, row: int) -> float:
        return _cell(log, row, _PRICE) / self._steps


def _cell(log: bytes, row: int, column: int) -> int:
    """`row` and `column` are offsets in bytes."""
    return read_i64_le(log, row + column)
