"""Tries a prompt on made-up briefings before any run, and measures its requests."""

from collections.abc import Iterator
from dataclasses import fields, replace

from jinja2 import meta, nodes

from marketsim.config.providers import Provider
from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.errors import InputError, nearest
from marketsim.llm.briefing import HEADLINES, AssetView, Briefing, MarketRules, Recollection
from marketsim.llm.features import Features
from marketsim.llm.feed import Post, quoted
from marketsim.llm.order_feasibility import Limits
from marketsim.llm.prompts import Prompter, template
from marketsim.llm.request import OrderRequest
from marketsim.messages import Draw

_VARIABLES = {"rules", "persona", *(field.name for field in fields(Briefing))}
_RECORDS = (MarketRules, AssetView, Recollection, Post)
_ATTRIBUTES = {*(field.name for record in _RECORDS for field in fields(record)), *Headline._fields}
_LOOP = {"index", "index0", "revindex", "revindex0", "first", "last", "length", "previtem", "nextitem"}
_FIELDS_BEHIND = {
    "quotes": ("bid", "ask"),
    "depth": ("bid_depth5", "ask_depth5"),
    "private_signal": ("private_signal", "signal_error_bp"),
    "headlines": (),
}


def check_prompt(config: RunConfig) -> None:
    """Refuses a template that names what no trader can observe, fails, or would not show a treatment."""
    prompt = config.prompt
    try:
        problems = [
            problem for source in (prompt.system, prompt.user, *prompt.parts.values()) for problem in _unknown(source)
        ]
        if not problems:
            Prompter(config).user(_example(config, sparse=True))
            problems = list(_without_effect(config))
    except Exception as error:  # A template is a small program, and can raise anything.
        problems = [f"it cannot be rendered ({type(error).__name__}: {error})"]
    if problems:
        raise InputError(f"prompt {prompt.name}: {problems[0]} (docs/prompts.md lists what a template may name)")


def untold_rules(config: RunConfig) -> list[str]:
    """The rules that bind a model in this market, and whose settings change no word of its prompt."""
    market, rules = config.market, MarketRules.of(config)

    def texts(run: RunConfig) -> list[str]:
        prompter = Prompter(run)
        return [*prompter.systems.values(), prompter.user(_example(run))]

    def told(**section: object) -> bool:
        return texts(config.model_copy(update={"market": market.model_copy(update=section)})) != texts(config)

    untold = []
    if rules.halt_band and not told(halts=market.halts.model_copy(update={"band": None})):
        untold.append("halts")
    other_credit = market.credit.model_copy(update={"maintenance": (rules.maintenance + 0.5) % 1})
    if (rules.borrowing or rules.short_sales) and not told(credit=other_credit):
        untold.append("margin calls")
    return untold


def longest_request(config: RunConfig, provider: Provider) -> OrderRequest:
    """Of about the greatest length, for estimates."""
    prompter = Prompter(config)
    system, user = max(prompter.systems.values(), key=len), prompter.user(_example(config))
    market, lots = config.market, config.llm.max_lots
    price = market.initial_value
    limits = (Limits(price, price, market.price_step, 0.0, price * lots, lots, lots),) * market.assets
    features = (Features(0, 0, 0, 0, 0, 0, 0),) * market.assets
    return OrderRequest(provider, system, user, Draw(0, 0, 0, 0), prompter.form, features, limits)


def _unknown(source: str) -> Iterator[str]:
    """Reads the template instead of running it, so a name in a branch that is seldom taken is found too."""
    tree = template("").environment.parse(source)
    bound = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    for name in sorted(meta.find_undeclared_variables(tree) - _VARIABLES - bound - {"asset"}):
        yield f"it names {name}, which a trader cannot observe; {nearest(name, _VARIABLES)}"
    methods = [call.node for call in tree.find_all(nodes.Call)]
    named = [lookup.attr for lookup in tree.find_all(nodes.Getattr) if not any(lookup is one for one in methods)]
    named += [lookup.arg.value for lookup in tree.find_all(nodes.Getitem) if isinstance(lookup.arg, nodes.Const)]
    keys = {pair.key.value for pair in tree.find_all(nodes.Pair) if isinstance(pair.key, nodes.Const)}
    for attribute in named:
        if isinstance(attribute, str) and attribute not in _ATTRIBUTES | _LOOP | keys:
            yield f"it names {attribute}, which a trader cannot observe; {nearest(attribute, _ATTRIBUTES)}"


def _without_effect(config: RunConfig) -> Iterator[str]:
    llm, prompter, full = config.llm, Prompter(config), _example(config)
    text = prompter.user(full)
    for key, on, without in (
        ("llm.memory", llm.memory, replace(full, memory=())),
        ("llm.note_chars", llm.note_chars, replace(full, note=None)),
        ("llm.feed_posts", llm.feed_posts, replace(full, feed=())),
    ):
        if on and prompter.user(without) == text:
            yield f"its user template never shows what {key} adds"
    if len(set(prompter.systems.values())) < len(set(config.prompt.personas.values())):
        yield "its system template never shows the persona"


def _example(config: RunConfig, *, sparse: bool = False) -> Briefing:
    """As long as a briefing gets, or else with all that can be missing left out."""
    llm, tick = config.llm, config.market.ticks - 1
    price = config.market.initial_value * config.prompt.price_scale
    quote = None if sparse else price
    news = () if sparse or "headlines" in llm.hide else (Headline(tick, "Expected dividends are revised by +1.0%."),)
    history = (price,) * min(llm.history, 1 if sparse else llm.history)
    view = AssetView(
        0, price, quote, quote, 100, 100, sparse, history, price, price, price, 80, 0.1, news * HEADLINES, 150, 50, 50
    )
    hidden = [field for name in llm.hide for field in _FIELDS_BEHIND.get(name, (name,))]
    view = AssetView(**{**vars(view), **dict.fromkeys(hidden), "two_sided": not sparse, "last_trade": quote})
    leverage = max(kind.leverage for kind in config.population.types.values())
    held = Recollection(tick, "hold", 0, None, None, None, None, price, 0)
    bought = Recollection(tick, "order", 0, "buy", "limit", 20, price, price, 20)
    return Briefing(
        tick,
        cash=150 * price,
        wealth=300 * price,
        assets=tuple(replace(view, number=number) for number in range(config.market.assets)),
        memory=(held if sparse else bought,) * llm.memory,
        note=quoted("x" * llm.note_chars) if llm.note_chars and not sparse else None,
        feed=() if sparse else (Post(tick, quoted("x" * llm.post_chars)),) * llm.feed_posts,
        latency_ticks=config.population.slow_latency_ticks if llm.latency_ticks is None else llm.latency_ticks,
        leverage_cap=leverage,
        margin_call=sparse,
    )
