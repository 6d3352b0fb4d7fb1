"""A run of the forecast market, period by period."""

import statistics
from collections.abc import Generator, Sequence

from marketsim.forecasting.frames import Frames, Log, PeriodRecord
from marketsim.forecasting.price_function import PriceFunction
from marketsim.forecasting.prompts import Prompter
from marketsim.forecasting.request import ForecastRequest
from marketsim.forecasting.rules import Past, first_guess, rule_forecast
from marketsim.forecasting.settings import LOWEST_PRICE, ForecastConfig
from marketsim.messages import Answer, Draw
from marketsim.streams import Stream


class ForecastMarket:
    """An invalid answer is no forecast: the price follows from the others, and nothing is put in its place."""

    def __init__(self, config: ForecastConfig, seed: int) -> None:
        self._config, self._seed, self._seats = config, seed, config.seats
        self._price_function = PriceFunction(config.market)
        self._noise = Stream(seed, "price noise")
        guesses = Stream(seed, "first forecast")
        self._guesses = [first_guess(config.market, guesses.at(slot, 0)) for slot in range(len(self._seats))]
        self._prompter = Prompter(config) if config.calls_model else None
        self._personas = _dealt_personas(config, seed)
        self._log = Log(config, self._personas)

    def run(self) -> Generator[Sequence[ForecastRequest], list[Answer], Frames]:
        for period in range(1, self._config.market.periods + 1):
            equilibrium = self._price_function.equilibrium(period)
            forecasts = self._rule_forecasts(equilibrium)
            requests = self._requests(period)
            for request, answer in zip(requests, (yield requests), strict=True):
                verdict = request.judge(answer)
                self._log.record_answer(request, answer, verdict)
                if verdict.decision and not verdict.cause:
                    forecasts[request.draw.slot] = verdict.decision.price
            self._settle(period, equilibrium, forecasts)
        return self._log.frames()

    def _rule_forecasts(self, equilibrium: float) -> dict[int, float]:
        config, histories = self._config, self._log.histories
        return {
            slot: config.market.bounded(
                rule_forecast(seat.policy, config.rules, histories[slot], self._guesses[slot], equilibrium)
            )
            for slot, seat in enumerate(self._seats)
            if seat.policy != "llm"
        }

    def _requests(self, period: int) -> list[ForecastRequest]:
        if self._prompter is None:
            return []
        providers, replicate = self._config.providers, self._config.llm.replicate
        requests = [
            self._prompter.request(
                providers[self._seats[slot].cohort],
                persona,
                Draw(self._seed, slot, period, replicate),
                self._log.histories[slot],
            )
            for slot, persona in self._personas.items()
        ]
        if period == 1 + self._seed % self._config.market.periods:
            _ = requests[0].user  # The mock reads no prompt, and yet a free run should try the template.
        return requests

    def _settle(self, period: int, equilibrium: float, forecasts: dict[int, float]) -> None:
        market, given = self._config.market, [forecasts[slot] for slot in sorted(forecasts)]
        noise = market.noise_sd * self._noise.at(0, period).normal()
        price = market.bounded(self._price_function.price(given, period) + noise) if given else None
        self._log.periods.append(
            PeriodRecord(
                period=period,
                price=price,
                equilibrium=equilibrium,
                noise=noise,
                at_bound=price in (LOWEST_PRICE, market.max_price),
                forecasts=len(given),
                mean_forecast=statistics.fmean(given) if given else None,
                forecast_sd=statistics.stdev(given) if len(given) > 1 else None,
            )
        )
        for slot, history in enumerate(self._log.histories):
            forecast = forecasts.get(slot)
            earnings = None if forecast is None or price is None else market.earnings(forecast - price)
            history.append(Past(period, price, forecast, earnings))


def _dealt_personas(config: ForecastConfig, seed: int) -> dict[int, str]:
    """For each of the model's slots. They are dealt in turn, in an order that is drawn for the seed."""
    draws, names = Stream(seed, "personas"), sorted(config.prompt.personas)
    order = sorted(range(len(names)), key=lambda place: draws.at(place, 0).bits())
    return {slot: names[order[slot % len(names)]] for slot, seat in enumerate(config.seats) if seat.policy == "llm"}
