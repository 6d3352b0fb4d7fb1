"""Writes a forecaster's request. A template is given the records of this file, and so can show nothing else."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from marketsim.config.providers import Provider
from marketsim.forecasting.request import ForecastRequest, shown_decimals
from marketsim.forecasting.rules import Past
from marketsim.forecasting.settings import LOWEST_PRICE, Feedback, ForecastConfig
from marketsim.messages import Draw
from marketsim.messages.deferred import Deferred, reads_prompts
from marketsim.messages.templates import template


class ToldRules(NamedTuple):
    """What every forecaster knows of the market, in the prompt's prices."""

    forecasters: int
    periods: int
    feedback: Feedback | None
    min_price: float
    max_price: float
    first_low: float
    first_high: float
    max_earnings: float
    zero_earnings_error: float


class Briefing(NamedTuple):
    """What one forecaster knows in one period, in the prompt's prices."""

    period: int
    history: Sequence[Past]
    total_earnings: float


class Prompter:
    def __init__(self, config: ForecastConfig) -> None:
        market, prompt, scale = config.market, config.prompt, config.prompt.price_scale
        self._config, self._version = config, prompt.version
        self._rules = ToldRules(
            forecasters=market.forecasters,
            periods=market.periods,
            feedback=market.feedback,
            min_price=LOWEST_PRICE * scale,
            max_price=market.max_price * scale,
            first_low=market.first_low * scale,
            first_high=market.first_high * scale,
            max_earnings=market.max_earnings,
            zero_earnings_error=market.zero_earnings_error * scale,
        )
        parts, decimals = tuple(prompt.parts.items()), shown_decimals(prompt)
        system, self._user = (template(source, parts, decimals) for source in (prompt.system, prompt.user))
        self.systems = {
            name: system.render(rules=self._rules, persona=text).strip() for name, text in prompt.personas.items()
        }

    def request(self, provider: Provider, persona: str, draw: Draw, history: Sequence[Past]) -> ForecastRequest:
        """`history` has all of this forecaster's earlier periods, and `draw.tick` is the period to forecast."""
        config = self._config
        shown = history[max(len(history) - config.llm.history, 0) :]
        user = Deferred(functools.partial(self._user_message, draw.tick, shown, tuple(history)))
        return ForecastRequest(
            provider,
            self.systems[persona],
            user.text() if reads_prompts(provider) else user,  # type: ignore[arg-type]
            draw,
            config.market,
            config.prompt,
            last=next((past for past in reversed(shown) if past.price is not None), None),
            prompt_name=config.prompt.name,
            prompt_version=self._version,
        )

    def _user_message(self, period: int, shown: Sequence[Past], history: Sequence[Past]) -> str:
        total = math.fsum(past.earnings or 0 for past in history)
        briefing = Briefing(period, [self._scaled(past) for past in shown], total)
        return self._user.render(rules=self._rules, **briefing._asdict()).strip()

    def _scaled(self, past: Past) -> Past:
        scale = self._config.prompt.price_scale
        return Past(
            past.period, past.price and past.price * scale, past.forecast and past.forecast * scale, past.earnings
        )
