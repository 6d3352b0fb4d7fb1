"""The rounds in which replaced slots decide."""

import functools
from collections.abc import Generator
from dataclasses import dataclass, field

from marketsim.config.market import CASH_PER_STEP
from marketsim.config.run import RunConfig
from marketsim.hashing import digest
from marketsim.llm.blotter import Blotter, Position
from marketsim.llm.decision import Decision
from marketsim.llm.feed import Feed
from marketsim.llm.memory import Memory
from marketsim.llm.prompts import Prompter
from marketsim.llm.request import OrderRequest
from marketsim.llm.tape import PastPeriod, Tape
from marketsim.llm.trader import ReplacedTrader, Role
from marketsim.llm.turn import Turn
from marketsim.messages import Answer, Verdict
from marketsim.messages.deferred import Deferred, reads_prompts
from marketsim.simulation.decision_log import DecisionRecord
from marketsim.simulation.floor import Floor, Seat
from marketsim.simulation.reports import Reports

Asking = Generator[list[OrderRequest], list[Answer], None]


@dataclass
class Carried:
    """What lasts from one market of a run to the next: the traders' memory, and what counts against the caps."""

    seed: int  # The run's own.
    market_number: int = 1
    memories: dict[int, Memory] = field(default_factory=dict)  # By slot.
    periods: dict[int, tuple[PastPeriod, ...]] = field(default_factory=dict)  # By asset.
    decisions: int = 0
    tokens: int = 0
    usd: float = 0.0


class Rounds:
    def __init__(
        self,
        config: RunConfig,
        seed: int,
        floor: Floor,
        seats: dict[int, list[Seat]],
        roles: dict[int, Role],
        carried: Carried,
    ) -> None:
        self.due: dict[int, list[ReplacedTrader]] = {}  # By tick, in slot order.
        self.decisions: list[DecisionRecord] = []
        self.blotters: dict[int, Blotter] = {}  # By slot.
        self._config = config
        self._calls_model = config.calls_model
        self._floor = floor
        self._seats = seats
        self._carried = carried
        self._manages_orders = config.llm.manages_orders
        self._open_round: int | None = None  # The tick whose requests are waiting for their answers.
        # A cap on tokens counts the words of every prompt, whoever answers it.
        self._rendered = {
            cohort
            for cohort, provider in config.providers.items()
            if reads_prompts(provider) or config.llm.token_cap is not None
        }
        self._samples: dict[str | None, tuple[int, int]] = {}  # For each cohort, the tick and the slot of a decision.
        self._feed = Feed(config, seed)
        assets = range(config.market.assets if self._calls_model else 0)
        self._tapes = [Tape(config.llm, carried.market_number, carried.periods.get(asset, ())) for asset in assets]
        if roles:
            self._seat(roles, seed)
            self.reports = Reports(
                floor.exchange, config.market.price_step, self.blotters, self._tapes, config.llm.levels
            )

    def _seat(self, roles: dict[int, Role], seed: int) -> None:
        config, carried, exchange = self._config, self._carried, self._floor.exchange
        of_cohort = {name: config.of_cohort(name) for name in {role.cohort for role in roles.values()}}
        prompters = {name: Prompter(own) for name, own in of_cohort.items()}
        opening_price = exchange.venues[0].last_price * config.market.price_step
        for slot, role in roles.items():
            own, seats = of_cohort[role.cohort], self._seats[slot]
            if config.llm.latency_ticks is not None:
                for seat in seats:
                    seat.latency_ticks = config.llm.latency_ticks
            self.blotters[slot] = Blotter(
                [Position(lots, opening_price) for lots in exchange.ledger.accounts[slot].lots]
            )
            trader = ReplacedTrader(
                own,
                prompters[role.cohort],
                carried.seed,
                slot,
                role,
                self.blotters[slot],
                carried.memories.setdefault(slot, Memory(own)),
                [seat.trader for seat in seats],
                seats[0].latency_ticks,
            )
            ticks = own.decision_ticks(role.batch)
            for tick in ticks:
                self.due.setdefault(tick, []).append(trader)
            if ticks:
                self._samples.setdefault(role.cohort, (ticks[seed % len(ticks)], slot))

    def play(self, tick: int) -> Asking:
        if self._calls_model or self._manages_orders:
            self.reports.catch_up()
        accounts = self._floor.exchange.ledger.accounts
        turns = [
            (trader, trader.look([self._floor.observe(seat) for seat in self._seats[trader.slot]]))
            for trader in self.due[tick]
            if not accounts[trader.slot].frozen
        ]
        allowed, cap = self._allowance(len(turns))
        self._carried.decisions += allowed
        if not self._calls_model:
            for trader, turn in turns[:allowed]:
                self._act(trader, turn, trader.follow_rule(turn))
        elif allowed:
            yield from self._ask(tick, turns[:allowed])
        for trader, turn in turns[allowed:]:
            self._act(trader, turn, Verdict(None, "budget_halt", cap))

    def close(self) -> None:
        """Once the market has ended and made its last payments."""
        carried, market, ledger = self._carried, self._config.market, self._floor.exchange.ledger
        carried.market_number += 1
        if not self.blotters:
            return
        self.reports.catch_up()
        for slot, memory in carried.memories.items():
            memory.end_market(ledger.equity(ledger.accounts[slot]) * market.price_step / CASH_PER_STEP)
        for asset, tape in enumerate(self.reports.tapes() if carried.market_number <= market.repeats else []):
            tape.end_market(market.periods)
            carried.periods[asset] = tuple(tape.periods)

    def _allowance(self, wanted: int) -> tuple[int, str]:
        """How many may decide, and the cap that stops the rest. It counts stored answers too, so a replay agrees."""
        llm, used = self._config.llm, self._carried
        for key, cap, amount in (("token_cap", llm.token_cap, used.tokens), ("usd_cap", llm.usd_cap, used.usd)):
            if self._calls_model and cap is not None and amount >= cap:
                return 0, f"llm.{key}"
        return wanted if llm.decision_cap is None else min(
            wanted, llm.decision_cap - used.decisions
        ), "llm.decision_cap"

    def _ask(self, tick: int, turns: list[tuple[ReplacedTrader, Turn]]) -> Asking:
        posts, llm, used = {}, self._config.llm, self._carried
        self._open_round = tick
        requests = [trader.request_with(turn, self._prompt(trader, turn)) for trader, turn in turns]
        answers = yield requests
        self._open_round = None
        for (trader, turn), request, answer in zip(turns, requests, answers, strict=True):
            used.tokens += request.tokens_used(answer) if llm.token_cap is not None else 0
            used.usd += request.usd_used(answer) if llm.usd_cap is not None else 0
            verdict = request.judge(answer)
            prompt_hash = digest([request.system, request.user])[:16] if reads_prompts(request.provider) else None
            self._act(trader, turn, verdict, answer, prompt_hash)
            if verdict.decision and verdict.decision.post and not verdict.cause:
                posts[trader.slot] = trader.role.cohort, verdict.decision.post
        self._feed.publish(tick, posts)

    def _prompt(self, trader: ReplacedTrader, turn: Turn) -> str | Deferred:
        """Of those that nobody reads, one of each cohort is rendered all the same, so that a free run tries it."""
        if trader.role.cohort in self._rendered:
            return self._render(trader, turn)
        deferred = Deferred(functools.partial(self._render, trader, turn))
        if self._samples[trader.role.cohort] == (turn.markets[0].tick, trader.slot):
            deferred.text()
        return deferred

    def _render(self, trader: ReplacedTrader, turn: Turn) -> str:
        tick = turn.markets[0].tick
        if tick != self._open_round:
            raise RuntimeError(f"the market has moved on from tick {tick}; read a prompt before answering its round")
        return trader.user_message(turn, self.reports.tapes(), self._feed.latest(tick, trader.role.cohort))

    def _act(
        self,
        trader: ReplacedTrader,
        turn: Turn,
        verdict: Verdict[Decision],
        answer: Answer | None = None,
        prompt_hash: str | None = None,
    ) -> None:
        seats = self._seats[trader.slot]
        trader.act(turn, verdict, lambda asset, intent: self._floor.send(seats[asset], intent))
        named = verdict.decision.asset if verdict.decision else None
        asset = named if named is not None and 0 <= named < len(seats) else 0
        open_orders = sum(len(allowed.resting) for allowed in turn.limits)
        own_spread = trader.blotter.own_spread if self._manages_orders else None
        market, features = turn.markets[asset], turn.features[asset]
        self.decisions.append(
            DecisionRecord(
                market.tick, trader.slot, trader.role, verdict, answer, prompt_hash, asset, features, market.mid,
                open_orders, own_spread,
            )
        )  # fmt: skip
