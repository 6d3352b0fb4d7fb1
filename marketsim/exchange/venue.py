"""The market in one asset: admits orders, matches them continuously or by auction, and halts."""

from typing import Final

from mypy_extensions import i64, mypyc_attr

from marketsim.exchange import events
from marketsim.exchange.accounts import Account
from marketsim.exchange.auction import clearing
from marketsim.exchange.book import BookSide
from marketsim.exchange.ledger import Ledger
from marketsim.exchange.orders import (
    BUY,
    CANCEL,
    IMMEDIATE_OR_CANCEL,
    LIMIT,
    MARKET,
    MAX_LOTS,
    MAX_PRICE,
    MILLION,
    POST_ONLY,
    SELL,
    Order,
    signed,
)
from marketsim.exchange.timetable import Timetable


@mypyc_attr(acyclic=True)
class Quote:
    """What the venue publishes at the end of a tick. A price of 0 means that the side is empty."""

    def __init__(self, double_mid: int, bid: int = 0, ask: int = 0, bid_depth: int = 0, ask_depth: int = 0) -> None:
        self.double_mid = double_mid  # Twice the market's price, which keeps a midpoint an integer.
        self.bid = bid
        self.ask = ask
        self.bid_depth = bid_depth
        self.ask_depth = ask_depth


class Venue:
    def __init__(self, asset: i64, price: int, ledger: Ledger) -> None:
        self.asset = asset
        self.ledger: Final = ledger
        self.rules: Final = ledger.rules
        self.log: Final = ledger.log
        self.bids: Final = BookSide(BUY)
        self.asks: Final = BookSide(SELL)
        self.quote = Quote(2 * price)
        self.last_price = price
        self.last_aggressor: i64 = 0  # The side of the order that made the last trade; 0 for an auction.
        self.has_traded = False
        self.volume = 0  # In this tick.
        self.halted = False
        self.calling = False  # Collecting orders for an auction instead of matching them.
        self._reopens_at = -1
        self._references = [2 * price]  # Twice the midpoint of each tick since trading last began.
        self._lowest = 1
        self._highest = MAX_PRICE
        self._expiries: Final = Timetable()
        self._for_one_auction: list[Order] = []

    def open(self) -> None:
        tick = self.log.tick
        self.volume = 0
        for order in self._expiries.take(tick):
            self.withdraw(order, events.NO_REASON, events.EXPIRE)
        if tick == self._reopens_at:
            self.halted = False
            self.log.record(events.RESUME, self.asset)
        self.calling = self.rules.auction_every_ticks > 0 or tick == self._reopens_at
        if self.rules.band_ppm:
            reference = self._references[max(len(self._references) - self.rules.band_window_ticks, 0)]
            self._lowest = -(-reference * (MILLION - self.rules.band_ppm) // (2 * MILLION))
            self._highest = reference * (MILLION + self.rules.band_ppm) // (2 * MILLION)

    def receive(self, order: Order) -> None:
        account = self.ledger.accounts[order.slot]
        if order.kind == CANCEL:
            self._cancel(account, order)
            return
        reason = self._admit(account, order)
        if reason != events.NO_REASON:
            self.log.order(events.REJECT, order, reason)
            if not order.forced:
                account.orders_rejected += 1
                account.last_rejection = reason
            return
        self.ledger.reserve(account, order, order.lots)
        self.log.order(events.ACCEPT, order, order.kind)
        immediate = order.kind == MARKET or order.kind == IMMEDIATE_OR_CANCEL
        if self.calling:
            # With none of its orders crossing another, no trader can meet itself in the auction.
            for own in self._crossed_by(account, order):
                self.withdraw(own, events.SELF_TRADE)
            self._rest(account, order)
            if immediate:
                self._for_one_auction.append(order)
            return
        reason = self._match(account, order)
        if order.lots and (immediate or self.halted):
            self.log.order(events.CANCEL, order, reason)
            self._use_up(account, order, order.lots)
        elif order.lots:
            self._rest(account, order)

    def close(self) -> None:
        tick, every = self.log.tick, self.rules.auction_every_ticks
        reopening = tick == self._reopens_at
        auction_due = reopening or (every > 0 and (tick + 1) % every == 0 and not self.halted)
        if auction_due:
            self._auction(reopening)
        if self.halted:
            self.quote = Quote(self._double_price(0, 0))
        elif auction_due or not self.calling:  # Between auctions the book is sealed, and may be crossed.
            bid, ask = self.bids.best, self.asks.best
            self.quote = Quote(self._double_price(bid, ask), bid, ask, self.bids.depth(5), self.asks.depth(5))
        self.ledger.marks[self.asset] = self.quote.double_mid * self.rules.cash_per_step // 2
        if reopening:
            self._references = [2 * self.last_price if self.volume else self.quote.double_mid]
        elif self.rules.band_ppm:
            self._references.append(self.quote.double_mid)

    def withdraw(self, order: Order, reason: i64, event: i64 = events.CANCEL) -> None:
        if order.lots:
            self.log.order(event, order, reason)
            self._take_from_book(order, order.lots)

    def _cancel(self, account: Account, request: Order) -> None:
        if request.target == 0:
            index: i64 = 0
            while index < len(account.resting):
                own = account.resting[index]
                if own.asset == self.asset and not own.forced:
                    self.withdraw(own, events.REQUESTED)  # The next order moves up to this index.
                else:
                    index += 1
            return
        target = account.resting_order(request.target)
        if target is None or target.asset != self.asset:
            self.log.order(events.REJECT, request, events.UNKNOWN_ORDER)
        elif target.forced:
            self.log.order(events.REJECT, request, events.MARGIN)
        else:
            self.withdraw(target, events.REQUESTED)

    def _admit(self, account: Account, order: Order) -> i64:
        """The reason to reject the order, if there is one. Gives a market order its limit."""
        if order.side != BUY and order.side != SELL:
            return events.BAD_ORDER
        if order.kind < LIMIT or order.kind > POST_ONLY or order.ttl_ticks < 0:
            return events.BAD_ORDER
        if order.lots < 1 or order.lots > MAX_LOTS:
            return events.BAD_LOTS
        if order.kind != MARKET and (order.price < 1 or order.price > MAX_PRICE):
            return events.BAD_PRICE
        if account.frozen:
            return events.FROZEN
        if self.halted:
            return events.HALTED
        opposite = self._book(-order.side)
        if order.kind == POST_ONLY and opposite.reaches(order.price):
            return events.WOULD_CROSS
        if order.kind == MARKET:
            if self.calling:
                collar = self.last_price * self.rules.auction_collar_ppm // MILLION
                order.price = min(max(self.last_price + signed(order.side, collar), 1), MAX_PRICE)
            elif opposite.best:
                order.price = MAX_PRICE if order.side == BUY else 1
            else:
                return events.NO_LIQUIDITY
        if order.forced:
            return events.NO_REASON
        if self.calling and any(own.forced for own in self._crossed_by(account, order)):
            return events.MARGIN
        if order.side == SELL:
            enough = order.lots <= self.ledger.sellable_lots(account, self.asset)
            return events.NO_REASON if enough else events.INSUFFICIENT_LOTS
        return self._fund(account, order)

    def _fund(self, account: Account, order: Order) -> i64:
        power = self.ledger.buying_power(account, self.asset)
        if order.kind == MARKET and not self.calling:  # It reserves nothing: matching caps it fill by fill.
            enough = self.rules.cost_per_lot(self.asks.best) <= power
            return events.NO_REASON if enough else events.INSUFFICIENT_CASH
        cost = self.rules.cost_per_lot(order.price)
        if order.kind == MARKET and cost <= power:
            order.lots = min(order.lots, power // cost)
        if order.lots * cost > power:
            return events.INSUFFICIENT_CASH
        order.reserved_per_lot = cost
        return events.NO_REASON

    def _match(self, account: Account, order: Order) -> i64:
        """Trades the order against the book, and returns why any of it is left."""
        opposite = self._book(-order.side)
        bid, ask = self.bids.best, self.asks.best
        mid_before = bid + ask if bid and ask else self.quote.double_mid
        capped = order.kind == MARKET and order.side == BUY and not order.forced
        budget = self.ledger.buying_power(account, self.asset) if capped else 0
        while order.lots and opposite.reaches(order.price):
            resting = opposite.first()
            price = resting.price
            if resting.slot == order.slot:
                self.withdraw(resting, events.SELF_TRADE)
                continue
            lots = min(order.lots, resting.lots)
            if capped:
                cost = self.rules.cost_per_lot(price)
                lots = min(lots, budget // cost)
                if lots == 0:
                    return events.INSUFFICIENT_CASH
                budget -= lots * cost
            if price < self._lowest or price > self._highest:
                self._halt(price)
                return events.HALTED
            taker, maker = self.rules.taker_fee_ppm, self.rules.maker_fee_ppm
            if order.side == BUY:
                self._trade(order, resting, price, lots, BUY, taker, maker, mid_before)
            else:
                self._trade(resting, order, price, lots, SELL, maker, taker, mid_before)
            self._use_up(account, order, lots)
            self._take_from_book(resting, lots)
        return events.UNFILLED

    def _auction(self, reopening: bool) -> None:
        price, volume = clearing(self.bids, self.asks, self.last_price, self.rules.auctions_must_clear)
        if volume and not reopening and (price < self._lowest or price > self._highest):
            self._halt(price)
        else:
            self.log.record(events.AUCTION, self.asset, price=price, lots=volume)
            fee = -(-(self.rules.taker_fee_ppm + self.rules.maker_fee_ppm) // 2)
            while volume:
                buy, sell = self.bids.first(), self.asks.first()
                lots = min(buy.lots, sell.lots, volume)
                self._trade(buy, sell, price, lots, 0, fee, fee, self.quote.double_mid)
                self._take_from_book(buy, lots)
                self._take_from_book(sell, lots)
                volume -= lots
        for order in self._for_one_auction:
            self.withdraw(order, events.UNFILLED)
        self._for_one_auction = []

    def _trade(
        self, buy: Order, sell: Order, price: int, lots: int, aggressor: i64, buy_ppm: int, sell_ppm: int, mid: int
    ) -> None:
        buy_fee = lots * self.rules.fee_per_lot(price, buy_ppm)
        sell_fee = lots * self.rules.fee_per_lot(price, sell_ppm)
        self.ledger.settle(self.ledger.accounts[buy.slot], buy, price, lots, buy_fee)
        self.ledger.settle(self.ledger.accounts[sell.slot], sell, price, lots, sell_fee)
        self.log.trade(buy, sell, price, lots, aggressor, buy_fee, sell_fee, mid)
        self.last_price = price
        self.last_aggressor = aggressor
        self.has_traded = True
        self.volume += lots

    def _halt(self, price: int) -> None:
        self.halted = True
        self._reopens_at = self.log.tick + self.rules.halt_ticks
        self.log.record(events.HALT, self.asset, price=price)

    def _crossed_by(self, account: Account, order: Order) -> list[Order]:
        """The account's own resting orders that `order` could trade with."""
        return [
            own
            for own in account.resting
            if own.asset == self.asset and own.side != order.side and signed(order.side, order.price - own.price) >= 0
        ]

    def _rest(self, account: Account, order: Order) -> None:
        self._book(order.side).add(order)
        account.remember(order)
        if order.ttl_ticks > 0:
            self._expiries.add(self.log.tick + order.ttl_ticks, order)

    def _take_from_book(self, order: Order, lots: int) -> None:
        account = self.ledger.accounts[order.slot]
        self._book(order.side).reduce(order.price, lots)
        self._use_up(account, order, lots)
        if order.lots == 0:
            account.forget(order)

    def _use_up(self, account: Account, order: Order, lots: int) -> None:
        order.lots -= lots
        self.ledger.reserve(account, order, -lots)

    def _book(self, side: i64) -> BookSide:
        return self.bids if side == BUY else self.asks

    def _double_price(self, bid: int, ask: int) -> int:
        """Twice the price that traders are shown and accounts are valued at.

        It is the midpoint while the book has both sides, and else the later of the last midpoint and the last trade.
        What an auction leaves in the book can lie far from where it cleared, so a call market keeps its last price
        for as long as that lies between the quotes.
        """
        latest = 2 * self.last_price if self.volume else self.quote.double_mid
        if not (bid and ask):
            return latest
        if self.rules.auction_every_ticks and self.has_traded and (self.volume or 2 * bid <= latest <= 2 * ask):
            return latest
        return bid + ask
