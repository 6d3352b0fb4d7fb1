"""The tick loop."""

from marketsim.config.market import CASH_PER_STEP
from marketsim.config.run import RunConfig
from marketsim.economy.news import economy
from marketsim.exchange.audit import check_identities
from marketsim.llm.request import OrderRequest
from marketsim.messages import Answer
from marketsim.simulation.floor import Floor
from marketsim.simulation.opening import build_seats, open_exchange, period_rates_ppb
from marketsim.simulation.replacement import endow_cohorts, replacements
from marketsim.simulation.rounds import Asking, Carried, Rounds
from marketsim.simulation.shocks import ShockedMarket, ShockSchedule
from marketsim.simulation.slots import draw_slots
from marketsim.streams import Stream
from marketsim.traders.loading import trader_class
from marketsim.traders.shared_state import SharedStateGuard


class Simulation:
    """Runs until a model is needed: `advance` returns that round's requests, and is then given their answers."""

    def __init__(self, config: RunConfig, seed: int, carried: Carried | None = None) -> None:
        """It is one market. A later market of a run is given what the earlier ones left in `carried`."""
        carried = carried or Carried(seed)
        market, number = config.market, carried.market_number
        self.config = config = config.of_market(number)
        self._guard = SharedStateGuard(trader_class(kind.target) for kind in config.population.types.values())
        self.slots = draw_slots(config.population, seed)
        self.replaced = replacements(config, self.slots, seed)
        endow_cohorts(config, self.slots, self.replaced)
        # The traders are the same in every market of a run, and all other draws are new.
        self.seed = seed = seed if number == 1 else Stream(seed, "markets").at(0, number).bits()
        self.economies = [economy(market, config.shocks, seed, asset) for asset in range(market.assets)]
        self.exchange = open_exchange(market, self.slots, seed)
        self.floor = Floor(self.exchange, self.economies, config, seed)
        self.seats = build_seats(config, self.slots, seed)  # By asset, then by slot.
        self.final_payments: list[int] = []  # For each lot of each asset that ends, in the ledger's units.

        self.floor.schedule_all(self.seats, apart_from=set(self.replaced))
        self._shocks = ShockSchedule(ShockedMarket(config, seed, self.floor, self.slots, self.seats, self.replaced))
        replaced_seats = {slot: [of_asset[slot] for of_asset in self.seats] for slot in self.replaced}
        self._rounds = Rounds(config, seed, self.floor, replaced_seats, self.replaced, carried)
        self.decisions = self._rounds.decisions
        self.blotters = self._rounds.blotters
        self._ticks = self._run()

    def advance(self, answers: list[Answer] | None = None) -> list[OrderRequest]:
        """No requests mean that the run is over, and that its accounts have been checked."""
        try:
            return next(self._ticks) if answers is None else self._ticks.send(answers)
        except StopIteration:
            return []

    def _run(self) -> Asking:
        market, floor, exchange = self.config.market, self.floor, self.exchange
        rates, period_ticks = period_rates_ppb(market), market.period_ticks
        has_readers, has_shocks = self.config.calls_model, bool(self.config.shocks)
        for tick in range(market.ticks):
            exchange.open_tick(tick)
            if has_shocks:
                self._shocks.apply(tick)
            if tick and tick % period_ticks == 0:
                exchange.ledger.pay_interest(*rates)
                floor.pay_dividends(tick)
            floor.publish_news(tick)
            floor.wake(tick)
            if tick in self._rounds.due:
                yield from self._rounds.play(tick)
            floor.close_tick()
            if has_readers:
                self._rounds.reports.publish_levels()
            if tick.bit_count() == 1:  # Early, before much has been paid for, and then ever more seldom.
                self._guard.check()
        self._guard.check()
        if payments := [one.final_payment for one in self.economies if one.final_payment is not None]:
            self._redeem(payments)
        check_identities(exchange)
        self._rounds.close()

    def _redeem(self, payments: list[float]) -> None:
        """Makes the last period's payments, after which a lot is worth nothing."""
        market, ledger = self.config.market, self.exchange.ledger
        ledger.pay_interest(*period_rates_ppb(market))
        for asset, payment in enumerate(payments):
            per_lot = round(payment / market.price_step * CASH_PER_STEP)
            ledger.pay_dividend(asset, per_lot)
            ledger.marks[asset] = 0
            self.final_payments.append(per_lot)
