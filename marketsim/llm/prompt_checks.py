"""Tries a prompt on made-up briefings before any run."""

from collections.abc import Iterator
from dataclasses import fields, replace

from marketsim.config.llm import Llm
from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.errors import InputError
from marketsim.llm.briefing import AssetView, Briefing
from marketsim.llm.example_briefing import full_briefing, sparse_briefing
from marketsim.llm.feed import Post
from marketsim.llm.market_rules import MarketRules
from marketsim.llm.memory import GivenField, PastMarket, Recollection
from marketsim.llm.order_views import FillView, OrderView
from marketsim.llm.own_fields import OwnField
from marketsim.llm.prompts import Prompter
from marketsim.llm.tape import Level, PastPeriod, Trade
from marketsim.messages.templates import unknown_names

_VARIABLES = {"rules", "persona", "asset", *(field.name for field in fields(Briefing))}
ATTRIBUTES = {
    *(field.name for record in (MarketRules, AssetView, Recollection, Post, OwnField) for field in fields(record)),
    *(name for record in (Headline, Trade, Level, PastPeriod) for name in record._fields),
    *(name for record in (OrderView, FillView, GivenField, PastMarket) for name in record._fields),
    "form",
}
_TAPE = ("clearing_price", "volume", "recent_trades", "levels", "past_periods", "cost_basis", "profit")


def check_prompt(config: RunConfig) -> None:
    """Refuses a template that names what no trader can observe, fails, or would not show a treatment."""
    prompt = config.prompt
    try:
        problems = [
            problem
            for source in (prompt.system, prompt.user, *prompt.parts.values())
            for problem in unknown_names(source, _VARIABLES, ATTRIBUTES)
        ]
        for cohort in () if problems else config.providers:
            own = config.of_cohort(cohort)
            _texts(own, sparse_briefing(own))
            problems += _without_effect(own, has_own_persona=bool(cohort and config.cohorts[cohort].persona))
    except Exception as error:  # A template is a small program, and can raise anything.
        problems = [f"it cannot be rendered ({type(error).__name__}: {error})"]
    if problems:
        raise InputError(f"prompt {prompt.name}: {problems[0]} (docs/prompts.md lists what a template may name)")


def untold_rules(config: RunConfig) -> list[str]:
    """The rules that bind a model in this market, and whose settings change no word of its prompt."""
    market, llm, rules = config.market, config.llm, MarketRules.of(config)
    other_credit = market.credit.model_copy(update={"maintenance": (rules.maintenance + 0.5) % 1})
    other_value = market.value
    if perpetuity := market.value.perpetuity:
        # The mean stays, so that only the dividends themselves can change the text.
        other_dividends = perpetuity.model_copy(update={"dividends": perpetuity.dividends * 2})
        other_value = other_value.model_copy(update={"perpetuity": other_dividends})
    briefing = full_briefing(config)

    def told(section: str, **changes: object) -> bool:
        other = config.model_copy(update={section: getattr(config, section).model_copy(update=changes)})
        return _texts(other, briefing) != _texts(config, briefing)

    untold = {
        "halts": rules.halt_band and not told("market", halts=market.halts.model_copy(update={"band": None})),
        "margin calls": (rules.borrowing or rules.short_sales) and not told("market", credit=other_credit),
        "the dividends": perpetuity and not told("market", value=other_value),
        "lists of orders": llm.max_orders > 1 and not told("llm", max_orders=1),
        "orders that rest until cancelled": rules.until_cancelled and not told("llm", order_life="next_decision"),
        "the fields in llm.fields": llm.fields and not told("llm", fields={}),
    }
    return [rule for rule, is_untold in untold.items() if is_untold]


def _texts(config: RunConfig, briefing: Briefing) -> list[str]:
    prompter = Prompter(config)
    return [*prompter.systems.values(), prompter.user(briefing)]


def _without_effect(config: RunConfig, *, has_own_persona: bool) -> Iterator[str]:
    llm, prompter, full = config.llm, Prompter(config), full_briefing(config)
    text = prompter.user(full)

    def with_llm(**changes: object) -> Briefing:
        return full_briefing(config.model_copy(update={"llm": llm.model_copy(update=changes)}))

    by_another = tuple(replace(post, author=0) for post in full.feed)
    without = {
        "llm.memory": llm.memory and replace(full, memory=()),
        "llm.note_chars": llm.note_chars and replace(full, note=None),
        "llm.feed_posts": llm.feed_posts and replace(full, feed=()),
        "llm.feed_authors": llm.feed_authors and full.feed and replace(full, feed=by_another),
        "llm.order_life": llm.order_life == "until_cancelled" and llm.max_orders > 1 and replace(full, open_orders=()),
        "llm.tape": llm.tape and not set(_TAPE) <= set(llm.hide) and with_llm(hide=(*llm.hide, *_TAPE)),
        "shown_back in llm.fields": full.fields and replace(full, fields=()),
    }
    for key, other in without.items():
        if isinstance(other, Briefing) and prompter.user(other) == text:
            yield f"its user template never shows what {key} adds"
    # Without llm.tape, only a template of the user's own shows the parts that these settings hide or resize.
    resized = [key for key in _TAPE if key in Llm.model_fields and getattr(llm, key) != Llm.model_fields[key].default]
    for name in () if llm.tape else [name for name in _TAPE if name in (*llm.hide, *resized)]:
        if prompter.user(with_llm(hide=())) == prompter.user(with_llm(hide=(name,))):
            key = "llm.hide" if name in llm.hide else f"llm.{name}"
            yield f"{key} has no effect on {name}, which its user template does not show; llm.tape=true shows it"
    personas = config.prompt.personas | ({"": "Another persona."} if has_own_persona else {})
    systems = Prompter(config.model_copy(update={"prompt": config.prompt.model_copy(update={"personas": personas})}))
    if len(set(systems.systems.values())) < len(set(personas.values())):
        yield "its system template never shows the persona"
