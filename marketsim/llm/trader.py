"""The occupant of a replaced slot: a model, or a matched control at the same cadence and limits."""

from collections import deque
from dataclasses import dataclass, replace

from marketsim.config.run import RunConfig
from marketsim.exchange.orders import BUY, SELL
from marketsim.llm import rules
from marketsim.llm.briefing import AssetView, Briefing, Recollection, features_of, limits_of, unknown_to_model
from marketsim.llm.decision import HOLD, Decision
from marketsim.llm.features import Features
from marketsim.llm.feed import Post, quoted
from marketsim.llm.order_feasibility import Limits, judge
from marketsim.llm.prompts import Prompter
from marketsim.llm.request import OrderRequest
from marketsim.messages import Answer, Draw, Verdict
from marketsim.streams import Stream
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, cancel, limit, market_order
from marketsim.traders.observation import Observation


@dataclass(frozen=True)
class Turn:
    """What a trader sees at one decision, with an entry per asset."""

    markets: list[Observation]
    features: tuple[Features, ...]
    limits: tuple[Limits, ...]


@dataclass(frozen=True)
class Role:
    """What a replaced slot is dealt. A matched control has no persona and no cohort."""

    batch: int
    persona: str | None
    cohort: str | None


@dataclass(frozen=True)
class DecisionRecord:
    tick: int
    slot: int
    role: Role
    verdict: Verdict[Decision]
    answer: Answer | None
    prompt_hash: str | None
    asset: int  # That of the features and the midpoint.
    features: Features
    mid: float


class ReplacedTrader:
    def __init__(
        self, config: RunConfig, prompter: Prompter, seed: int, slot: int, role: Role, former: list[Trader]
    ) -> None:
        self.slot = slot
        self.role = role
        self._config = config
        self._llm = llm = config.llm
        self._value_rule = rules.VALUE_RULES[config.market.asset.value_rule]
        self._hidden = unknown_to_model(config) if config.calls_model else frozenset()
        self._prompter = prompter
        self._seed = seed
        self._former = former
        self._random = Stream(seed, "matched control")
        self._memory: deque[Recollection] = deque(maxlen=llm.memory)
        self._note: str | None = None
        self._lots_before = 0

    def look(self, markets: list[Observation]) -> Turn:
        if self._memory and (last := self._memory[-1]).action == "order":
            change = markets[last.asset].lots - self._lots_before
            filled = min(max(change if last.side == "buy" else -change, 0), last.quantity or 0)
            self._memory[-1] = replace(last, filled_lots=filled)
        limits = tuple(limits_of(market, self._prompter.rules) for market in markets)
        return Turn(markets, tuple(features_of(market, self._hidden) for market in markets), limits)

    def request(self, turn: Turn, feed: tuple[Post, ...] = (), latency_ticks: int = 0) -> OrderRequest:
        assert self.role.persona is not None
        config, prompter, first = self._config, self._prompter, turn.markets[0]
        scale = config.prompt.price_scale
        assets = tuple(AssetView.of(*seen, config) for seen in zip(turn.markets, turn.limits, strict=True))
        briefing = Briefing(
            tick=first.tick,
            cash=first.cash * scale,
            wealth=first.wealth * scale,
            assets=assets,
            memory=tuple(self._memory),
            note=self._note,
            feed=feed,
            latency_ticks=latency_ticks,
            leverage_cap=first.leverage_cap,
            margin_call=first.margin_call,
        )
        return OrderRequest(
            config.providers[self.role.cohort],
            prompter.systems[self.role.persona],
            prompter.user(briefing),
            Draw(self._seed, self.slot, first.tick, self._llm.replicate),
            prompter.form,
            turn.features,
            turn.limits,
            self._value_rule,
            prompt_name=config.prompt.name,
            prompt_version=prompter.version,
        )

    def follow_rule(self, turn: Turn) -> Verdict[Decision]:
        random = self._random.at(self.slot, turn.markets[0].tick)
        match self._llm.policy:
            case "value_rule":
                decision = self._value_rule(turn.features, turn.limits, random, 0)
            case "zero_intelligence":
                decision = rules.zero_intelligence(turn.limits, random)
            case "original":
                intents = []
                for trader, market in zip(self._former, turn.markets, strict=True):
                    trader.random.at(self.slot, market.tick)
                    intents.append(trader.decide(market))
                decision = rules.original(intents, turn.limits, random)
            case _:
                decision = HOLD
        return judge(decision, turn.limits)

    def act(self, turn: Turn, verdict: Verdict[Decision], ttl_ticks: int) -> list[tuple[int, Intent]]:
        """The intents, each with its asset. An invalid answer is a hold."""
        decision = verdict.decision if verdict.decision and not verdict.cause else HOLD
        self._remember(turn, decision)
        if decision.action == "cancel":
            return [(market.asset, cancel()) for market in turn.markets]
        if decision.action == "hold":
            return []
        side, lots = BUY if decision.side == "buy" else SELL, decision.quantity or 0
        if decision.order_type == "market":
            return [(decision.asset or 0, market_order(side, lots))]
        return [(decision.asset or 0, limit(side, lots, decision.limit_price or 0, ttl_ticks))]

    def _remember(self, turn: Turn, decision: Decision) -> None:
        if decision.note:
            self._note = quoted(decision.note)
        if not self._llm.memory:
            return
        order = decision if decision.action == "order" else HOLD
        market, scale = turn.markets[order.asset or 0], self._config.prompt.price_scale
        price = order.limit_price * scale if order.order_type == "limit" and order.limit_price else None
        self._lots_before = market.lots
        terms = order.side, order.order_type, order.quantity, price
        self._memory.append(Recollection(market.tick, decision.action, market.asset, *terms, market.mid * scale, 0))
