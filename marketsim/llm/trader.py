"""The occupant of a replaced slot: a model, or a matched control at the same cadence and limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from marketsim.config.run import RunConfig
from marketsim.exchange.orders import BUY, SELL
from marketsim.llm import rules
from marketsim.llm.blotter import Blotter, Ticket
from marketsim.llm.briefing import AssetView, Briefing
from marketsim.llm.decision import HOLD, Decision
from marketsim.llm.feed import Post
from marketsim.llm.memory import Memory
from marketsim.llm.order_feasibility import Resting, judge
from marketsim.llm.order_views import FillView, OrderView
from marketsim.llm.original_rule import OriginalRule
from marketsim.llm.prompts import Prompter
from marketsim.llm.request import OrderRequest
from marketsim.llm.tape import Tape
from marketsim.llm.turn import Turn, features_of, limits_of, unknown_to_model
from marketsim.messages import Draw, Verdict
from marketsim.messages.deferred import Deferred
from marketsim.streams import Stream
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, cancel, limit, market_order
from marketsim.traders.observation import Observation


@dataclass(frozen=True)
class Role:
    """What a replaced slot is dealt. A matched control has no persona, and a cohort only if there is a roster."""

    batch: int
    persona: str | None
    cohort: str | None


class ReplacedTrader:
    """It lasts for one market. `config` and `prompter` are those of its cohort."""

    def __init__(
        self,
        config: RunConfig,
        prompter: Prompter,
        seed: int,
        slot: int,
        role: Role,
        blotter: Blotter,
        memory: Memory,
        former: Sequence[Trader] = (),
        latency_ticks: int = 0,
    ) -> None:
        self.slot = slot
        self.role = role
        self.blotter = blotter
        self.memory = memory
        self._config = config
        self._llm = config.llm
        self._manages_orders = config.llm.manages_orders
        self.provider = config.providers.get(role.cohort)
        self._value_rule = rules.VALUE_RULES[config.market.asset.value_rule]
        self._hidden = unknown_to_model(config) if self.provider else frozenset()
        self._prompter = prompter
        self._seed = seed
        self._latency_ticks = latency_ticks
        self._first_tick = (memory.market_number - 1) * config.market.ticks  # Of its market, within the run.
        self._original = OriginalRule(slot, former, blotter)
        redraw = f", redraw {config.llm.redraw}" if config.llm.redraw else ""
        self._random = Stream(seed, f"matched control{redraw}")
        for asset, trader in enumerate(former if redraw else ()):
            trader.random = Stream(seed, f"choices {asset} in market {memory.market_number}{redraw}")

    def look(self, markets: list[Observation]) -> Turn:
        resting: list[list[Resting]] = [[] for _ in markets]
        for order in self.blotter.open_orders if self._manages_orders else ():
            resting[order.asset].append(Resting(order.id, order.side, order.open_lots, order.open_price))
        limits = [limits_of(market, self._prompter.rules, tuple(resting[market.asset])) for market in markets]
        return Turn(markets, tuple([features_of(market, self._hidden) for market in markets]), tuple(limits))

    def request(self, turn: Turn, tapes: Sequence[Tape]) -> OrderRequest:
        """That of a trader who reads no feed."""
        return self.request_with(turn, self.user_message(turn, tapes, ()))

    def request_with(self, turn: Turn, user: str | Deferred) -> OrderRequest:
        assert self.role.persona is not None
        assert self.provider is not None
        prompter = self._prompter
        return OrderRequest(
            self.provider,
            prompter.systems[self.role.persona],
            user,  # type: ignore[arg-type]
            Draw(self._seed, self.slot, self._first_tick + turn.markets[0].tick, self._llm.replicate),
            prompter.form,
            turn.features,
            turn.limits,
            self._value_rule,
            prompt_name=self._config.prompt.name,
            prompt_version=prompter.version,
        )

    def user_message(self, turn: Turn, tapes: Sequence[Tape], feed: tuple[Post, ...]) -> str:
        """It shows the market and the trader's account as they are now, so nothing may have happened since `look`."""
        return self._prompter.user(self._briefing(turn, tapes, feed))

    def _briefing(self, turn: Turn, tapes: Sequence[Tape], feed: tuple[Post, ...]) -> Briefing:
        config, first, blotter, memory = self._config, turn.markets[0], self.blotter, self.memory
        scale = config.prompt.price_scale
        by_asset = zip(turn.markets, turn.limits, tapes, blotter.positions, strict=True)
        unplaced = [one for one in blotter.latest if one.status in ("left_out", "rejected")][: self._llm.max_orders]
        return Briefing(
            tick=first.tick,
            cash=first.cash * scale,
            wealth=first.wealth * scale,
            assets=tuple(AssetView.of(*seen, config) for seen in by_asset),
            memory=memory.recollections(),
            note=memory.note,
            feed=feed,
            latency_ticks=self._latency_ticks,
            leverage_cap=first.leverage_cap,
            margin_call=first.margin_call,
            slot=self.slot,
            market_number=memory.market_number,
            open_orders=tuple(OrderView.of(ticket, scale) for ticket in blotter.open_orders),
            fills=tuple(FillView.of(fills, scale) for fills in blotter.fills.values()),
            unplaced=tuple(OrderView.of(ticket, scale) for ticket in unplaced),
            fields=memory.fields,
            past_markets=memory.past_markets,
        )

    def follow_rule(self, turn: Turn) -> Verdict[Decision]:
        random = self._random.at(self.slot, self._first_tick + turn.markets[0].tick)
        match self._llm.policy:
            case "value_rule":
                decision = self._value_rule(turn.features, turn.limits, random, 0)
            case "zero_intelligence":
                decision = rules.zero_intelligence(turn.limits, random)
            case "original":
                decision = self._original.decide(turn.markets, turn.limits, random)
            case _:
                decision = HOLD
        return judge(decision, turn.limits)

    def act(self, turn: Turn, verdict: Verdict[Decision], send: Callable[[int, Intent], int]) -> None:
        """`send` takes an asset and an intent, and returns the exchange's id. An invalid answer is a hold."""
        decision = verdict.decision if verdict.decision and not verdict.cause else HOLD
        blotter, tick = self.blotter, turn.markets[0].tick
        for market in turn.markets if decision.cancel_all else ():
            send(market.asset, cancel())
        withdrawn = [blotter.tickets[number - 1] for number in decision.cancel]
        for ticket in withdrawn:
            send(ticket.asset, cancel(ticket.exchange_id or -1))

        blotter.begin_decision(blotter.open_orders if decision.cancel_all else withdrawn)
        placed = []
        for order in verdict.decision.orders if verdict.decision and verdict.cause != "malformed" else ():
            ticket = blotter.write(order, tick, turn.markets[order.asset or 0].mid)
            if not order.left_out:
                blotter.sent(ticket, send(ticket.asset, self._intent(ticket)))
                placed.append(ticket)
        if self.provider:
            self.memory.remember(decision, tick, turn.markets[placed[0].asset if placed else 0].mid, placed)

    def _intent(self, ticket: Ticket) -> Intent:
        side = BUY if ticket.side == "buy" else SELL
        if ticket.limit_price is None:
            return market_order(side, ticket.quantity)
        ttl_ticks = 0 if self._llm.order_life == "until_cancelled" else self._llm.every - self._latency_ticks
        return limit(side, ticket.quantity, ticket.limit_price, ttl_ticks)
