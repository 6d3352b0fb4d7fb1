"""Rebuilds every balance and resting order from a run's event log.

It imports nothing from marketsim, so a fault in the exchange cannot hide by being repeated here.
docs/model.md explains the log's columns.
"""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

_BUY, _SELL = 1, -1
_BANK, _OUTSIDE_SELLER = -1, -2
_MARKET_ORDER = 1
_BILLION = 10**9


class ReplayError(ValueError):
    """An event contradicts those before it."""


class Balance(NamedTuple):
    slot: int
    cash: int
    lots: tuple[int, ...]
    reserved_cash: int
    reserved_lots: tuple[int, ...]
    frozen: bool


class RestingOrder(NamedTuple):
    asset: int
    side: int
    price: int
    id: int
    slot: int
    lots: int


class State(NamedTuple):
    exchange_cash: int
    reserves: int
    balances: tuple[Balance, ...]  # By slot.
    orders: tuple[RestingOrder, ...]  # By asset, bids before asks, then in priority order.


class _Event(NamedTuple):
    seq: int
    tick: int
    kind: str
    asset: int
    slot: int
    order: int
    side: int
    price: int
    lots: int
    cash: int
    other_slot: int
    other_order: int
    detail: int


@dataclass
class _Account:
    lots: list[int]
    cash: int = 0
    frozen: bool = False


@dataclass
class _Order:
    accepted: _Event
    lots: int


def rebuild(events: pd.DataFrame, cash_per_step: int) -> State:
    """The state after the last event, in the log's own integer units."""
    if missing := [name for name in _Event._fields if name not in events]:
        raise ReplayError(f"the event log has no column {', '.join(missing)}")
    if events.empty:
        raise ReplayError("the event log is empty")
    replay = _Replay(int(events["asset"].max()) + 1, cash_per_step)
    for position, row in enumerate(zip(*(events[name].tolist() for name in _Event._fields), strict=True)):
        event = _Event._make(row)
        try:
            _require(event.seq == position, f"it stands where seq {position} should")
            replay.apply(event)
        except ReplayError as error:
            raise ReplayError(f"event seq {event.seq} ({event.kind}, tick {event.tick}): {error}") from None
    return replay.state()


class _Replay:
    def __init__(self, assets: int, cash_per_step: int) -> None:
        self._assets = assets
        self._cash_per_step = cash_per_step
        self._accounts = {slot: _Account([0] * assets) for slot in (_BANK, _OUTSIDE_SELLER)}
        self._sent: dict[int, _Event] = {}
        self._live: dict[int, _Order] = {}
        self._halted: set[int] = set()
        self._auction_prices: dict[int, int] = {}  # In this tick, by asset.
        self._tick = self._exchange_cash = self._reserves = 0
        self._handlers = {
            "tick": self._open_tick,
            "endow": self._endow,
            "accept": self._accept,
            "reject": self._arrive,
            "trade": self._trade,
            "auction": self._auction,
            "dividend": self._dividend,
            "interest": self._interest,
            "bankrupt": self._bankrupt,
            **dict.fromkeys(("submit", "liquidate"), self._send),
            **dict.fromkeys(("cancel", "expire"), self._withdraw),
            **dict.fromkeys(("halt", "resume"), self._switch_halt),
            **dict.fromkeys(("loan_interest", "borrow_fee", "bail_in"), self._pay_bank),
        }

    def apply(self, event: _Event) -> None:
        _require(event.tick == self._tick or event.kind == "tick", "its tick is not the one that is open")
        _require(event.asset >= 0, "its asset does not exist")
        if event.kind not in ("margin_call", "shock"):  # These move nothing.
            _require(event.kind in self._handlers, "its kind is unknown")
            self._handlers[event.kind](event)

    def state(self) -> State:
        cash = dict.fromkeys(self._accounts, 0)
        lots = {slot: [0] * self._assets for slot in self._accounts}
        queue = []
        for number, order in self._live.items():
            terms = order.accepted
            if terms.side == _BUY:
                cash[terms.slot] += order.lots * terms.cash
            else:
                lots[terms.slot][terms.asset] += order.lots
            queue.append(RestingOrder(terms.asset, terms.side, terms.price, number, terms.slot, order.lots))
        queue.sort(key=lambda order: (order.asset, -order.side, -order.side * order.price))  # Ties keep arrival order.
        balances = tuple(
            Balance(slot, account.cash, tuple(account.lots), cash[slot], tuple(lots[slot]), account.frozen)
            for slot, account in sorted(self._accounts.items())
        )
        return State(self._exchange_cash, self._reserves, balances, tuple(queue))

    def _open_tick(self, event: _Event) -> None:
        _require(event.tick >= self._tick, "time runs backwards")
        self._tick = event.tick
        self._auction_prices.clear()

    def _endow(self, event: _Event) -> None:
        account = self._accounts.setdefault(event.slot, _Account([0] * self._assets))
        account.cash += event.cash
        account.lots[event.asset] += event.lots
        self._reserves += event.cash

    def _send(self, event: _Event) -> None:
        _require(event.order not in self._sent and event.order not in self._live, "its order's id is in use")
        self._sent[event.order] = event

    def _arrive(self, event: _Event) -> None:
        _require(event.order in self._sent, "its order is not on its way to the exchange")
        sent = self._sent.pop(event.order)
        same = (event.asset, event.slot, event.side) == (sent.asset, sent.slot, sent.side)
        # The exchange gives a market order its limit, and may cut it to what the buyer can pay.
        exact = (event.price, event.lots) == (sent.price, sent.lots)
        cut = sent.detail == _MARKET_ORDER and event.lots <= sent.lots
        _require(same and (exact or cut), "it differs from the order that was sent")

    def _accept(self, event: _Event) -> None:
        self._arrive(event)
        _require(event.side in (_BUY, _SELL) and event.price > 0 and event.lots > 0, "its order is malformed")
        _require(not self._account(event.slot).frozen, "its account is frozen")
        _require(event.asset not in self._halted, "trading is halted")
        self._live[event.order] = _Order(event, event.lots)

    def _withdraw(self, event: _Event) -> None:
        order = self._order(event.order, event.asset, event.slot, event.side)
        _require(event.lots == order.lots, "it differs from the lots that its order has left")
        del self._live[event.order]

    def _trade(self, event: _Event) -> None:
        buy = self._order(event.order, event.asset, event.slot, _BUY)
        sell = self._order(event.other_order, event.asset, event.other_slot, _SELL)
        _require(event.slot != event.other_slot, "a slot trades with itself")
        _require(event.asset not in self._halted, "trading is halted")
        _require(0 < event.lots <= min(buy.lots, sell.lots), "it fills more than an order has left")
        _require(sell.accepted.price <= event.price <= buy.accepted.price, "its price is beyond an order's limit")
        if event.side:
            resting = (sell if buy.accepted.seq > sell.accepted.seq else buy).accepted
            _require((event.price, event.side) == (resting.price, -resting.side), "it is not at the resting price")
        else:
            _require(event.price == self._auction_prices.get(event.asset), "it is not at the auction's price")
        for order, fee in ((buy, event.cash), (sell, event.detail)):
            terms = order.accepted
            account = self._accounts[terms.slot]
            account.cash -= terms.side * event.lots * event.price * self._cash_per_step + fee
            account.lots[event.asset] += terms.side * event.lots
            self._exchange_cash += fee
            order.lots -= event.lots
            if not order.lots:
                del self._live[terms.order]

    def _auction(self, event: _Event) -> None:
        self._auction_prices[event.asset] = event.price

    def _switch_halt(self, event: _Event) -> None:
        _require((event.asset in self._halted) == (event.kind == "resume"), "halts and resumptions must alternate")
        self._halted ^= {event.asset}

    def _dividend(self, event: _Event) -> None:
        self._inject(
            event, [(account, account.lots[event.asset] * event.detail) for account in self._accounts.values()]
        )

    def _interest(self, event: _Event) -> None:
        depositors = [account for slot, account in self._accounts.items() if slot != _BANK and account.cash > 0]
        self._inject(event, [(account, account.cash * event.detail // _BILLION) for account in depositors])

    def _inject(self, event: _Event, payments: list[tuple[_Account, int]]) -> None:
        total = sum(amount for _, amount in payments)
        _require(total == event.cash, f"it pays {event.cash} in all, but the balances earn {total}")
        for account, amount in payments:
            account.cash += amount
        self._reserves += total

    def _pay_bank(self, event: _Event) -> None:
        self._account(event.slot).cash -= event.cash
        self._accounts[_BANK].cash += event.cash

    def _bankrupt(self, event: _Event) -> None:
        account, bank = self._account(event.slot), self._accounts[_BANK]
        _require(account.cash < 0 or min(account.lots) < 0, "its account owes nothing")
        bank.cash += account.cash
        bank.lots = [own + seized for own, seized in zip(bank.lots, account.lots, strict=True)]
        self._accounts[event.slot] = _Account([0] * self._assets, frozen=True)

    def _account(self, slot: int) -> _Account:
        _require(slot in self._accounts, "its slot was never endowed")
        return self._accounts[slot]

    def _order(self, number: int, asset: int, slot: int, side: int) -> _Order:
        _require(number in self._live, "it names an order that is not in the book")
        order = self._live[number]
        terms = order.accepted
        _require((terms.asset, terms.slot, terms.side) == (asset, slot, side), "it names another's order")
        return order


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise ReplayError(problem)
