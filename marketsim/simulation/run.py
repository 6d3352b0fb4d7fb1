"""The tick loop."""

from collections.abc import Generator

from marketsim.config.run import RunConfig
from marketsim.economy.news import economy
from marketsim.exchange.audit import check_identities
from marketsim.hashing import digest
from marketsim.llm.messages import Answer, Request
from marketsim.llm.prompts import Prompter
from marketsim.llm.trader import DecisionRecord, ReplacedTrader, Turn
from marketsim.llm.validation import Verdict
from marketsim.simulation.floor import Floor
from marketsim.simulation.opening import build_seats, open_exchange, period_rates_ppb
from marketsim.simulation.population import draw_slots, replacements
from marketsim.simulation.shocks import ShockSchedule

Rounds = Generator[list[Request], list[Answer], None]


class Simulation:
    """Runs until a model is needed: `advance` returns that round's requests, and is then given their answers."""

    def __init__(self, config: RunConfig, seed: int) -> None:
        market = config.market
        self.config = config
        self.seed = seed
        self.slots = draw_slots(config.population, seed)
        self.replaced = replacements(config, self.slots, seed)
        self.economies = [economy(market, config.shocks, seed, asset) for asset in range(market.assets)]
        self.exchange = open_exchange(market, self.slots, seed)
        self.floor = Floor(self.exchange, self.economies, market.price_step, market.ticks, seed)
        self.seats = build_seats(config, self.slots, seed)
        self.decisions: list[DecisionRecord] = []

        makers = []
        for slot, seats in zip(self.slots, self.seats, strict=True):
            if slot.number not in self.replaced:
                for seat in seats:
                    self.floor.schedule(seat, -1)
                if config.population.types[slot.type].maker:
                    makers.append(seats)
        self._shocks = ShockSchedule(config.shocks, self.floor, self.slots, makers, seed)
        self._due = self._decision_calendar()
        self._rounds = self._run()

    def advance(self, answers: list[Answer] | None = None) -> list[Request]:
        """No requests mean that the run is over, and that its accounts have been checked."""
        try:
            return next(self._rounds) if answers is None else self._rounds.send(answers)
        except StopIteration:
            return []

    def _decision_calendar(self) -> dict[int, list[ReplacedTrader]]:
        due: dict[int, list[ReplacedTrader]] = {}
        if not self.replaced:
            return due
        prompter = Prompter(self.config)
        for number, replacement in self.replaced.items():
            if self.config.llm.latency_ticks is not None:
                for seat in self.seats[number]:
                    seat.latency_ticks = self.config.llm.latency_ticks
            former = [seat.trader for seat in self.seats[number]]
            trader = ReplacedTrader(self.config, prompter, self.seed, number, replacement.persona, former)
            for tick in self.config.decision_ticks(replacement.batch):
                due.setdefault(tick, []).append(trader)
        return due

    def _run(self) -> Rounds:
        market, floor, exchange = self.config.market, self.floor, self.exchange
        rates = period_rates_ppb(market)
        for tick in range(market.ticks):
            exchange.open_tick(tick)
            self._shocks.apply(tick)
            if tick and tick % market.period_ticks == 0:
                exchange.ledger.pay_interest(*rates)
                floor.pay_dividends(tick)
            floor.publish_news(tick)
            floor.wake(tick)
            if tick in self._due:
                yield from self._round(self._due[tick])
            floor.close_tick()
        check_identities(exchange)

    def _round(self, due: list[ReplacedTrader]) -> Rounds:
        traders = [trader for trader in due if not self.exchange.ledger.accounts[trader.slot].frozen]
        turns = [trader.look([self.floor.observe(seat) for seat in self.seats[trader.slot]]) for trader in traders]
        if not self.config.calls_model:
            for trader, turn in zip(traders, turns, strict=True):
                self._act(trader, turn, trader.follow_rule(turn))
        elif traders:
            requests = [trader.request(turn) for trader, turn in zip(traders, turns, strict=True)]
            answers = yield requests
            for trader, turn, request, answer in zip(traders, turns, requests, answers, strict=True):
                self._act(trader, turn, request.judge(answer), answer, digest([request.system, request.user])[:16])

    def _act(
        self,
        trader: ReplacedTrader,
        turn: Turn,
        verdict: Verdict,
        answer: Answer | None = None,
        prompt: str | None = None,
    ) -> None:
        seats = self.seats[trader.slot]
        # The order lapses as the trader's next decision is taken.
        intents = trader.act(turn, verdict, ttl_ticks=self.config.llm.every - seats[0].latency_ticks)
        for asset, intent in intents:
            self.floor.send(seats[asset], intent)
        asset = intents[0][0] if intents else 0
        market = turn.markets[asset]
        self.decisions.append(
            DecisionRecord(
                market.tick, trader.slot, trader.persona, verdict, answer, prompt, turn.features[asset], market.mid
            )
        )
