"""The bank's review of its debtors: margin calls, forced sales, bankruptcies and bail-ins."""

from marketsim.exchange import events
from marketsim.exchange.accounts import Account
from marketsim.exchange.ledger import Ledger
from marketsim.exchange.orders import BUY, MARKET, MAX_LOTS, MILLION, SELL, Order
from marketsim.exchange.venue import Venue


class MarginDesk:
    def __init__(self, ledger: Ledger, venues: list[Venue]) -> None:
        self.ledger = ledger
        self.venues = venues
        self.log = ledger.log
        self.calls = 0  # In this tick.
        self.bankruptcies = 0  # In this tick.

    def review(self) -> list[Order]:
        """Judges every debtor at the market's prices, and returns the forced orders to send to the book."""
        self.calls = self.bankruptcies = 0
        ledger = self.ledger
        forced: list[Order] = []
        for account in ledger.debtors:
            equity, exposure = ledger.equity(account), ledger.exposure(account)
            allowed = equity * account.leverage_percent // 100
            if equity < 0:
                self._withdraw_orders(account)
                ledger.seize(account)
                self.bankruptcies += 1
            elif allowed * MILLION < exposure * ledger.rules.maintenance_ppm:
                self._withdraw_orders(account)
                if account.called_at < 0:
                    account.called_at = self.log.tick
                    self.calls += 1
                    self.log.record(events.MARGIN_CALL, 0, account.slot, cash=equity, detail=exposure)
                if self.log.tick - account.called_at >= ledger.rules.grace_ticks:
                    forced += self._unwind(account, exposure - allowed, exposure)
            elif account.called_at >= 0:
                self._lift_call(account)
            account.watched = account.owes()
        ledger.debtors = [account for account in ledger.debtors if account.watched]

        shortfall = -ledger.equity(ledger.bank)
        if shortfall > 0:
            for account in ledger.bail_in(shortfall):
                if account.reserved_cash > account.cash:
                    self._withdraw_orders(account)
        self._withdraw_orders(ledger.bank)
        return forced + self._unwind(ledger.bank, 1, 1)

    def _lift_call(self, account: Account) -> None:
        """A forced order that still waits for an auction goes with the call."""
        account.called_at = -1
        for order in list(account.resting):
            if order.forced:
                self.venues[order.asset].withdraw(order, events.MARGIN)

    def _unwind(self, account: Account, part: int, whole: int) -> list[Order]:
        """Market orders that close `part` / `whole` of each position, rounded up."""
        orders = []
        for venue in self.venues:
            position = account.position(venue.asset)
            if position and not venue.halted:
                lots = min(-(-abs(position) * part // whole), MAX_LOTS)
                order = Order(MARKET, SELL if position > 0 else BUY, lots, 0, 0, venue.asset)
                order.slot = account.slot
                order.forced = True
                orders.append(order)
        return orders

    def _withdraw_orders(self, account: Account) -> None:
        for order in list(account.resting):
            self.venues[order.asset].withdraw(order, events.MARGIN)
