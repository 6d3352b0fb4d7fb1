"""Who owns what, exactly.

Every trader banks with one bank: positive cash is a deposit and negative cash is a loan, as negative lots are
borrowed shares. Money enters only through `reserves`, and lots only through `supply`.
"""

from typing import Final

from mypy_extensions import i64

from marketsim.exchange import events
from marketsim.exchange.accounts import Account, Holdings
from marketsim.exchange.events import EventLog
from marketsim.exchange.orders import BANK, BILLION, BUY, OUTSIDE_SELLER, Order, Rules, signed


class Ledger:
    def __init__(self, rules: Rules, log: EventLog, slots: int, prices: list[int]) -> None:
        self.rules: Final = rules
        self.log: Final = log
        # The two special accounts come last, so that their negative slot numbers index them.
        self._holdings: Final = Holdings(slots + 2, len(prices))
        self.accounts: Final = [Account(slot, slot, self._holdings) for slot in range(slots)]
        self.accounts.append(Account(OUTSIDE_SELLER, slots, self._holdings))
        self.accounts.append(Account(BANK, slots + 1, self._holdings))
        self.bank = self.accounts[BANK]
        self._customer_count = slots + 1  # All but the bank.
        self.debtors: list[Account] = []  # The only accounts that a margin review has to look at.
        self.marks: Final = [price * rules.cash_per_step for price in prices]  # Cash per lot, at the market's price.
        self.supply = [0] * len(prices)
        self.exchange_cash = 0
        self.reserves = 0
        self.bank_losses = 0
        self.bailed_in = 0

    @property
    def customers(self) -> list[Account]:
        return self.accounts[:BANK]

    def endow(self, slot: i64, cash: int, lots: int, asset: i64 = 0) -> None:
        account = self.accounts[slot]
        account.add_cash(cash)
        account.add_lots(asset, lots)
        self.reserves += cash
        self.supply[asset] = self.supply[asset] + lots  # Compiled, `+=` on an item would make objects of both.
        self.log.record(events.ENDOW, asset, slot, lots=lots, cash=cash)
        if cash < 0:
            self._watch(account)

    def deposits_and_loans(self) -> tuple[int, int]:
        deposits, overdrawn = self._holdings.cash.sums(self._customer_count)
        return deposits, -overdrawn

    def equity(self, account: Account) -> int:
        total = account.cash
        for asset in range(self._holdings.assets):
            total += account.position(asset) * self.marks[asset]
        return total

    def exposure(self, account: Account) -> int:
        """The value of all positions, long and short alike."""
        total = 0
        for asset in range(self._holdings.assets):
            total += abs(account.position(asset)) * self.marks[asset]
        return total

    def buying_power(self, account: Account, asset: i64) -> int:
        """The cash, own or borrowed, that a new order for `asset` may commit."""
        if account.leverage_percent == 100 and not self.rules.short_sales:
            return max(account.cash - account.reserved_cash, 0)
        held = account.position(asset) * self.marks[asset]
        # Buying back a short is allowed however little room the cap leaves.
        power = max(self._room(account, asset) - max(held, 0), 0) + max(-held, 0)
        return max(power - account.reserved_cash, 0)

    def sellable_lots(self, account: Account, asset: i64) -> int:
        lots = account.position(asset) - account.offered(asset)
        if self.rules.short_sales:
            lots += max(self.short_room(account, asset), 0) // self.marks[asset]
        return max(lots, 0)

    def short_room(self, account: Account, asset: i64) -> int:
        """What borrowed lots may be worth, once the resting bids have had their share of the cap. It may be below 0."""
        return self._room(account, asset) - account.reserved_cash

    def _room(self, account: Account, asset: i64) -> int:
        """The position in `asset` that the cap allows, should every resting sale of the other assets fill."""
        room = self.equity(account) * account.leverage_percent // 100
        for other in range(self._holdings.assets):
            if other != asset:
                lots = account.position(other)
                room -= max(lots, account.offered(other) - lots) * self.marks[other]
        return room

    def reserve(self, account: Account, order: Order, lots: int) -> None:
        """Sets aside what `lots` of the order need; negative lots release it."""
        if order.side == BUY:
            cash = abs(lots) * order.reserved_per_lot
            account.reserved_cash += cash if lots > 0 else -cash
        else:
            account.offer(order.asset, lots)

    def settle(self, account: Account, order: Order, price: int, lots: int, fee: int) -> None:
        """Books one side of a trade."""
        account.add_cash(-signed(order.side, lots * price * self.rules.cash_per_step) - fee)
        account.add_lots(order.asset, signed(order.side, lots))
        self.exchange_cash += fee
        account.fees += fee
        account.volume += lots
        if account.cash < 0 or account.position(order.asset) < 0:
            self._watch(account)

    def pay_interest(self, deposit_ppb: int, loan_ppb: int, borrow_fee_ppb: int) -> None:
        """Deposits earn from outside the market; loans and borrowed shares pay the bank."""
        paid = self._holdings.cash.add_interest(self._customer_count, deposit_ppb)
        self.reserves += paid
        self.log.record(events.INTEREST, cash=paid, detail=deposit_ppb)
        for account in self.debtors:
            self._charge(events.LOAN_INTEREST, account, -account.cash * loan_ppb // BILLION)
            shorted = sum(max(-account.position(asset), 0) * mark for asset, mark in enumerate(self.marks))
            self._charge(events.BORROW_FEE, account, shorted * borrow_fee_ppb // BILLION)

    def pay_dividend(self, asset: int, per_lot: int) -> None:
        """Holders receive it, and short sellers pay it."""
        holdings = self._holdings
        for column in (holdings.cash, holdings.dividends):
            column.add_multiples(holdings.lots, asset, holdings.assets, per_lot)
        self.reserves += self.supply[asset] * per_lot
        self.log.record(events.DIVIDEND, asset, cash=self.supply[asset] * per_lot, detail=per_lot)

    def seize(self, account: Account) -> None:
        """The bank takes over a bankrupt account's debts and positions, and books the difference as a loss."""
        loss = -self.equity(account)
        self.bank_losses += loss
        self.bank.add_cash(account.cash)
        account.add_cash(-account.cash)
        for asset in range(self._holdings.assets):
            self.bank.add_lots(asset, account.position(asset))
            account.add_lots(asset, -account.position(asset))
        account.frozen = True
        self.log.record(events.BANKRUPT, 0, account.slot, cash=loss)

    def bail_in(self, shortfall: int) -> list[Account]:
        """Depositors cover the bank's shortfall in proportion to their deposits, as far as those go. Returns them."""
        depositors = [account for account in self.customers if account.cash > 0]
        deposits = sum(account.cash for account in depositors)
        for account in depositors:
            share = min(-(-shortfall * account.cash // deposits), account.cash)
            self.bailed_in += share
            self._charge(events.BAIL_IN, account, share)
        return depositors

    def _charge(self, kind: int, account: Account, amount: int) -> None:
        if amount > 0:
            account.add_cash(-amount)
            self.bank.add_cash(amount)
            self.log.record(kind, 0, account.slot, cash=amount)

    def _watch(self, account: Account) -> None:
        if not account.watched and account.slot != BANK:
            account.watched = True
            self.debtors.append(account)
