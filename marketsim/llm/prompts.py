"""Renders a prompt's templates."""

import math
from functools import cached_property

from jinja2 import Template

from marketsim.config.run import RunConfig
from marketsim.llm.answer_form import AnswerForm
from marketsim.llm.briefing import Briefing
from marketsim.llm.decision import SIDES, Side
from marketsim.llm.market_rules import MarketRules
from marketsim.messages.templates import template


class Prompter:
    def __init__(self, config: RunConfig, sides: tuple[Side, Side] = SIDES) -> None:
        prompt, rules = config.prompt, MarketRules.of(config, sides)
        self.rules = rules
        self._prompt = prompt
        self.form = AnswerForm(
            assets=rules.assets,
            forecast=rules.forecast,
            note_chars=rules.note_chars,
            post_chars=rules.post_chars,
            price_scale=prompt.price_scale,
            rationale_first=prompt.rationale_first,
            rationale_chars=prompt.rationale_chars,
            sides=sides,
            max_orders=rules.max_orders,
            fields=rules.fields,
        )

    @cached_property
    def version(self) -> str:
        return self._prompt.version

    @cached_property
    def systems(self) -> dict[str, str]:
        """By persona."""
        system, personas = self._template(self._prompt.system), self._prompt.personas
        return {name: system.render(rules=self.rules, persona=text).strip() for name, text in personas.items()}

    def user(self, briefing: Briefing) -> str:
        return self._user.render(rules=self.rules, **vars(briefing)).strip()

    @cached_property
    def _user(self) -> Template:
        return self._template(self._prompt.user)

    def _template(self, source: str) -> Template:
        decimals = max(math.ceil(-math.log10(self.rules.price_step) - 1e-9), 2)
        return template(source, tuple(self._prompt.parts.items()), decimals)
