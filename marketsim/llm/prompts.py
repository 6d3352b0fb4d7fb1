"""Renders a prompt's templates."""

import functools
import math

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from marketsim.config.run import RunConfig
from marketsim.errors import InputError
from marketsim.llm.briefing import Briefing, MarketRules, example_briefing
from marketsim.llm.decision import answer_schema
from marketsim.llm.messages import Draw, Request


@functools.lru_cache(maxsize=64)
def _template(source: str, decimals: int) -> Template:
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["price"] = lambda price: "none" if price is None else f"{price:.{decimals}f}"
    return environment.from_string(source)


class Prompter:
    def __init__(self, config: RunConfig) -> None:
        self.rules = MarketRules.of(config)
        self.schema = answer_schema(config.market.assets)
        decimals = max(math.ceil(-math.log10(config.market.price_step) - 1e-9), 2)
        self._user = _template(config.prompt.user, decimals)
        system = _template(config.prompt.system, decimals)
        self.systems = {
            name: system.render(rules=self.rules, persona=persona).strip()
            for name, persona in config.prompt.personas.items()
        }

    def user(self, briefing: Briefing) -> str:
        return self._user.render(rules=self.rules, **vars(briefing)).strip()


def example_request(config: RunConfig) -> Request:
    """A request of about the greatest length, for estimates. It also proves that the templates render."""
    try:
        prompter = Prompter(config)
        prompter.user(example_briefing(config, sparse=True))
        user = prompter.user(example_briefing(config))
    except Exception as error:  # A template is a small program, and can raise anything.
        raise InputError(
            f"the prompt {config.prompt.name} cannot be rendered ({error}); docs/prompts.md lists what it may name"
        ) from error
    return Request(max(prompter.systems.values(), key=len), user, prompter.schema, Draw(0, 0, 0, 0), (), ())
