"""The exchange's state as a hashable value, and the identities that it must satisfy."""

from typing import NamedTuple

from mypy_extensions import i64

from marketsim.errors import ConservationError
from marketsim.exchange.accounts import Account
from marketsim.exchange.engine import Exchange
from marketsim.exchange.ledger import Ledger
from marketsim.exchange.orders import BUY, Order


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


class ExchangeState(NamedTuple):
    tick: int
    events: int
    exchange_cash: int
    reserves: int
    balances: tuple[Balance, ...]  # By slot.
    orders: tuple[RestingOrder, ...]  # By asset, bids before asks, then in priority order.


class BankSheet(NamedTuple):
    """Reserves + loans + seized positions = deposits + equity."""

    reserves: int
    loans: int
    positions: int
    deposits: int
    equity: int


def exchange_state(exchange: Exchange) -> ExchangeState:
    ledger = exchange.ledger
    balances = sorted(
        Balance(a.slot, a.cash, a.lots, a.reserved_cash, a.reserved_lots, a.frozen) for a in ledger.accounts
    )
    orders = tuple(RestingOrder(o.asset, o.side, o.price, o.id, o.slot, o.lots) for o in _resting(exchange))
    return ExchangeState(
        exchange.log.tick, exchange.log.count, ledger.exchange_cash, ledger.reserves, tuple(balances), orders
    )


def bank_sheet(ledger: Ledger) -> BankSheet:
    deposits, loans = ledger.deposits_and_loans()
    return BankSheet(
        reserves=ledger.reserves,
        loans=loans,
        positions=sum(lots * mark for lots, mark in zip(ledger.bank.lots, ledger.marks, strict=True)),
        deposits=deposits + ledger.exchange_cash,
        equity=ledger.equity(ledger.bank),
    )


def check_identities(exchange: Exchange) -> None:
    """Raises ConservationError at the first identity that fails. Holds between ticks."""
    ledger = exchange.ledger
    cash = sum(account.cash for account in ledger.accounts) + ledger.exchange_cash
    _require(cash == ledger.reserves, f"cash sums to {cash}, but {ledger.reserves} was paid in")
    sheet = bank_sheet(ledger)
    _require(
        sheet.reserves + sheet.loans + sheet.positions == sheet.deposits + sheet.equity,
        f"the bank's sheet does not balance: {sheet}",
    )
    for venue in exchange.venues:
        lots, supply = sum(account.position(venue.asset) for account in ledger.accounts), ledger.supply[venue.asset]
        _require(lots == supply, f"lots of asset {venue.asset} sum to {lots}, but the supply is {supply}")
        crossed = bool(venue.asks.levels) and venue.bids.reaches(venue.asks.best)
        _require(not crossed or ledger.rules.auction_every_ticks > 0, f"the book of asset {venue.asset} is crossed")
        for level in venue.bids.levels + venue.asks.levels:
            _require(
                level.lots == sum(order.lots for order in level.orders()) > 0, f"level {level.price} is miscounted"
            )

    by_slot: dict[int, list[Order]] = {}
    for order in _resting(exchange):
        by_slot.setdefault(order.slot, []).append(order)
    no_orders: list[Order] = []
    orders_of = [no_orders] * len(ledger.accounts)
    for slot, orders in by_slot.items():
        orders_of[slot] = orders
    owing: set[int] = set()
    for account in ledger.accounts:
        _check_account(account, orders_of[account.slot], len(exchange.venues), ledger.rules.short_sales)
        if account.owes() and account is not ledger.bank:
            owing.add(account.slot)
    unwatched = owing - {account.slot for account in ledger.debtors}
    _require(not unwatched, f"slots {sorted(unwatched)} owe the bank, and escape its margin review")


def _check_account(account: Account, orders: list[Order], assets: i64, short_sales: bool) -> None:
    known = len(orders) == len(account.resting)
    if orders:
        known = known and {order.id for order in orders} == {own.id for own in account.resting}
    cash = sum(order.lots * order.reserved_per_lot for order in orders if order.side == BUY)
    for asset in range(assets):
        offered = sum(order.lots for order in orders if order.side != BUY and order.asset == asset)
        if not known or cash != account.reserved_cash or offered != account.offered(asset):
            raise ConservationError(f"the reservations of slot {account.slot} differ from its resting orders")
        if not short_sales and account.position(asset) < 0:
            raise ConservationError(f"slot {account.slot} is short, and short sales are off")
    if account.frozen and (account.cash or any(account.lots) or orders):
        raise ConservationError(f"slot {account.slot} is bankrupt, and still holds cash, lots or orders")


def _resting(exchange: Exchange) -> list[Order]:
    return [order for venue in exchange.venues for side in (venue.bids, venue.asks) for order in side.orders()]


def _require(holds: bool, failure: str) -> None:
    if not holds:
        raise ConservationError(failure)
