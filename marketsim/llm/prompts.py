"""Renders a prompt's templates."""

import functools
import math

from jinja2 import DictLoader, StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from marketsim.config.run import RunConfig
from marketsim.llm.briefing import Briefing, MarketRules
from marketsim.llm.decision import AnswerForm


@functools.lru_cache(maxsize=64)
def template(source: str, parts: tuple[tuple[str, str], ...] = (), decimals: int = 2) -> Template:
    environment = ImmutableSandboxedEnvironment(
        loader=DictLoader(dict(parts)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["price"] = lambda price: "none" if price is None else f"{price:.{decimals}f}"
    del environment.filters["random"], environment.globals["lipsum"]  # A request must follow from the seed alone.
    return environment.from_string(source)


class Prompter:
    def __init__(self, config: RunConfig) -> None:
        prompt, rules = config.prompt, MarketRules.of(config)
        self.rules = rules
        self.form = AnswerForm(rules.assets, rules.forecast, rules.note_chars, rules.post_chars, prompt.price_scale)
        decimals = max(math.ceil(-math.log10(rules.price_step) - 1e-9), 2)
        parts = tuple(prompt.parts.items())
        self._user = template(prompt.user, parts, decimals)
        system = template(prompt.system, parts, decimals)
        self.systems = {
            name: system.render(rules=rules, persona=text).strip() for name, text in prompt.personas.items()
        }

    def user(self, briefing: Briefing) -> str:
        return self._user.render(rules=self.rules, **vars(briefing)).strip()
