"""The control `original`: a slot's own classical rule, with no more freedom than a model would have."""

from collections.abc import Sequence
from typing import Any

from marketsim.exchange.orders import BUY, CANCEL, MARKET
from marketsim.llm.blotter import Blotter
from marketsim.llm.decision import Decision
from marketsim.llm.order_feasibility import Limits
from marketsim.llm.rules import Wish, fitted
from marketsim.streams import Stream
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, as_intents
from marketsim.traders.observation import Observation


class OriginalRule:
    def __init__(self, slot: int, traders: Sequence[Trader], blotter: Blotter) -> None:
        """`traders` has the slot's classical trader for each asset."""
        self._slot = slot
        self._traders: Sequence[Any] = traders  # What they return is checked here, and not by a compiled cast.
        self._blotter = blotter
        self._lives: dict[tuple[int, int], int] = {}  # What the rule gave its orders, by their tick and asset.

    def decide(self, markets: list[Observation], limits: tuple[Limits, ...], random: Stream) -> Decision:
        """If the rule wants more orders than an answer can hold, they are picked at random."""
        wanted: list[tuple[int, Intent]] = []
        for trader, market in zip(self._traders, markets, strict=True):
            trader.random.at(self._slot, market.tick)
            wanted += [(market.asset, intent) for intent in as_intents(trader.decide(market), trader)]
        tick, orders = markets[0].tick, [(asset, intent) for asset, intent in wanted if intent.kind != CANCEL]
        places = list(range(len(orders)))
        chosen = sorted(places.pop(random.below(len(places))) for _ in range(min(limits[0].max_orders, len(orders))))
        wishes = []
        for place in chosen:
            asset, intent = orders[place]
            price = None if intent.kind == MARKET else intent.price
            wishes.append(Wish(asset, "buy" if intent.side == BUY else "sell", intent.lots, price))
            self._lives[tick, asset] = max(self._lives.get((tick, asset), 0), intent.ttl_ticks)
        cancels = {(asset, intent.target) for asset, intent in wanted if intent.kind == CANCEL}
        return fitted(limits, wishes, self._to_cancel(cancels, tick) if any(one.resting for one in limits) else ())

    def _to_cancel(self, cancels: set[tuple[int, int]], tick: int) -> tuple[int, ...]:
        """The orders that the rule cancels, and those that would have lapsed by now in its own hands."""
        return tuple(
            order.id
            for order in self._blotter.open_orders
            if cancels & {(order.asset, 0), (order.asset, order.exchange_id)}
            or 0 < self._lives[order.tick, order.asset] <= tick - order.tick
        )
