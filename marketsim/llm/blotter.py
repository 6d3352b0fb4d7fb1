"""One replaced trader's own orders and what became of them. Money is in currency."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from marketsim.llm.decision import OrderTerms, OrderType, Side

Status = Literal["left_out", "sent", "rejected", "open", "filled", "cancelled", "expired"]


class Ticket:
    """One order. A trader counts its own: the exchange's ids would tell it how many the others have sent."""

    def __init__(self, number: int, tick: int, order: OrderTerms, mid: float) -> None:
        """The order must have all of its terms."""
        assert order.side is not None
        assert order.order_type is not None
        assert order.quantity is not None
        self.id = number
        self.tick = tick
        self.asset = order.asset or 0
        self.side: Side = order.side
        self.order_type: OrderType = order.order_type
        self.quantity = order.quantity
        self.limit_price = order.limit_price
        self.mid = mid
        self.status: Status = "left_out" if order.left_out else "sent"
        self.reason = order.left_out
        self.exchange_id: int | None = None
        self.open_lots = 0
        self.open_price = 0.0  # On the price step, as the exchange accepted it.
        self.filled_lots = 0
        self.turnover = 0.0
        self.fees = 0.0
        self.end_tick: int | None = None


class Fills:
    """Those of one order since the trader's last decision."""

    def __init__(self, order: int | None, asset: int, side: Side) -> None:
        self.order = order  # None if the bank forced them.
        self.asset = asset
        self.side: Side = side
        self.lots = 0
        self.turnover = 0.0


@dataclass
class Position:
    """At average cost. The endowment counts as bought at the opening price, since its value is no trader's to know."""

    lots: int
    cost_basis: float
    realised_profit: float = 0.0  # After fees, and without dividends or interest.

    def trade(self, signed_lots: int, price: float, fee: float) -> None:
        before, self.lots = self.lots, self.lots + signed_lots
        self.realised_profit -= fee
        if before * signed_lots >= 0:
            self.cost_basis = (before * self.cost_basis + signed_lots * price) / self.lots
            return
        closed = before if before * self.lots <= 0 else -signed_lots
        self.realised_profit += closed * (price - self.cost_basis)
        if before * self.lots < 0:
            self.cost_basis = price


class Blotter:
    def __init__(self, positions: list[Position]) -> None:
        self.positions = positions  # By asset.
        self.tickets: list[Ticket] = []
        self.latest: list[Ticket] = []  # Those of the last decision.
        self.fills: dict[tuple[int | None, int, Side], Fills] = {}
        self._working: dict[int, Ticket] = {}  # By the exchange's id.
        self._withdrawn: set[int] = set()

    @property
    def open_orders(self) -> list[Ticket]:
        return [ticket for ticket in self._working.values() if ticket.status == "open"]

    @property
    def own_spread(self) -> float | None:
        """Between the best bid and offer that the last decision leaves, over their midpoint; a mean over assets."""
        prices = defaultdict(list)
        for order in self._working.values():
            if order.limit_price and order.id not in self._withdrawn:
                prices[order.asset, order.side].append(order.limit_price)
        assets = sorted(asset for asset, side in prices if side == "buy" and (asset, "sell") in prices)
        quotes = [(max(prices[asset, "buy"]), min(prices[asset, "sell"])) for asset in assets]
        spreads = [2 * (ask - bid) / (ask + bid) for bid, ask in quotes if bid < ask]
        return statistics.fmean(spreads) if spreads else None

    def begin_decision(self, withdrawn: list[Ticket]) -> None:
        """`withdrawn` are the orders that it cancels, which stay open until the exchange says otherwise."""
        self.latest, self.fills, self._withdrawn = [], {}, {ticket.id for ticket in withdrawn}

    def write(self, order: OrderTerms, tick: int, mid: float) -> Ticket:
        self.tickets.append(ticket := Ticket(len(self.tickets) + 1, tick, order, mid))
        self.latest.append(ticket)
        return ticket

    def sent(self, ticket: Ticket, exchange_id: int) -> None:
        ticket.exchange_id = exchange_id
        self._working[exchange_id] = ticket

    # The exchange also reports on cancels and on the bank's forced orders, which have no ticket.

    def accepted(self, exchange_id: int, lots: int, price: float) -> None:
        if ticket := self._working.get(exchange_id):
            ticket.status, ticket.open_lots, ticket.open_price = "open", lots, price

    def ended(self, exchange_id: int, tick: int, status: Status, reason: str | None) -> None:
        if ticket := self._working.pop(exchange_id, None):
            ticket.status, ticket.reason, ticket.end_tick, ticket.open_lots = status, reason, tick, 0

    def filled(self, exchange_id: int, tick: int, asset: int, side: Side, lots: int, price: float, fee: float) -> None:
        self.positions[asset].trade(lots if side == "buy" else -lots, price, fee)
        ticket = self._working.get(exchange_id)
        key = ticket.id if ticket else None, asset, side
        if (fills := self.fills.get(key)) is None:
            fills = self.fills[key] = Fills(key[0], asset, side)
        fills.lots += lots
        fills.turnover += lots * price
        if not ticket:
            return
        ticket.open_lots -= lots
        ticket.filled_lots += lots
        ticket.turnover += lots * price
        ticket.fees += fee
        if ticket.filled_lots == ticket.quantity:
            self.ended(exchange_id, tick, "filled", None)
        elif not ticket.open_lots:  # An auction takes a market order only as far as the cash reaches.
            self.ended(exchange_id, tick, "cancelled", "insufficient_cash")
