"""Made-up briefings, on which a prompt is tried and its requests are measured before any run."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from marketsim.config.llm import MAX_OPEN_ORDERS
from marketsim.config.providers import Provider
from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.llm.briefing import HEADLINES, AssetView, Briefing
from marketsim.llm.features import Features
from marketsim.llm.feed import Post, quoted
from marketsim.llm.memory import GivenField, PastMarket, Recollection
from marketsim.llm.order_feasibility import Limits, Resting
from marketsim.llm.order_views import FillView, OrderView
from marketsim.llm.prompts import Prompter
from marketsim.llm.request import OrderRequest
from marketsim.llm.tape import Level, PastPeriod, Trade
from marketsim.messages import Draw

_LONGEST_REASON = "the limit_price is outside the prices that can be quoted"
_LONGEST_NUMBER = "-1.2345678901234567e+300"
_MAY_BE_MISSING = ("bid", "ask", "last_trade", "clearing_price", "cost_basis", "headlines", "bid_levels", "ask_levels")
_FIELDS_BEHIND = {
    "quotes": ("bid", "ask", "bid_levels", "ask_levels"),
    "depth": ("bid_depth5", "ask_depth5", "bid_levels", "ask_levels"),
    "levels": ("bid_levels", "ask_levels"),
    "private_signal": ("private_signal", "signal_error_bp"),
    "profit": ("realised_profit", "unrealised_profit"),
}


def longest_request(config: RunConfig, provider: Provider) -> OrderRequest:
    """Of about the greatest length, for estimates. `config` is that of one cohort."""
    prompter = Prompter(config)
    system, user = max(prompter.systems.values(), key=len), prompter.user(full_briefing(config))
    market, llm = config.market, config.llm
    price, lots = market.initial_value, llm.max_lots
    free = Limits(price, price, market.price_step, 0.0, price * lots, lots, lots, max_orders=llm.max_orders)
    resting = tuple(Resting(1000 + place, "sell", 1, price) for place in range(MAX_OPEN_ORDERS - 1))
    limits = (free._replace(resting=resting if llm.manages_orders else ()), *[free] * (market.assets - 1))
    features = (Features(0, 0, 0, 0, 0, 0, 0),) * market.assets
    return OrderRequest(provider, system, user, Draw(0, 0, 0, 0), prompter.form, features, limits)


def full_briefing(config: RunConfig) -> Briefing:
    """As long as a briefing gets."""
    llm, market, tick = config.llm, config.market, config.market.ticks - 1
    price, lots = _price(config), llm.max_lots
    order = OrderView((tick + 1) * llm.max_orders, tick, 0, "sell", "limit", lots, price, lots, lots, _LONGEST_REASON)
    # A market order waits for its auction, however many decisions come before that.
    waiting = -(-market.auction.every_ticks // llm.every) * llm.max_orders if market.mechanism == "auction" else 0
    open_orders = MAX_OPEN_ORDERS if llm.order_life == "until_cancelled" else min(waiting, MAX_OPEN_ORDERS)
    orders = (order,) * llm.max_orders
    past = Recollection(tick, "order", 0, "sell", "limit", lots, price, price, lots, orders, market.repeats)
    shown_back = {name: field for name, field in llm.fields.items() if field.shown_back}
    texts = {name: max(field.choices, key=len, default="x" * field.max_chars) for name, field in shown_back.items()}
    return Briefing(
        tick,
        cash=150 * price,
        wealth=300 * price,
        assets=tuple(replace(_full_view(config), number=number) for number in range(market.assets)),
        memory=(past,) * llm.memory,
        note=quoted("x" * llm.note_chars) if llm.note_chars else None,
        feed=(Post(tick, quoted("x" * llm.post_chars), config.population.size),) * llm.feed_posts,
        latency_ticks=config.population.slow_latency_ticks if llm.latency_ticks is None else llm.latency_ticks,
        leverage_cap=max(kind.leverage for kind in config.population.types.values()),
        slot=config.population.size - 1,
        market_number=market.repeats,
        open_orders=(order,) * open_orders,
        fills=(FillView(order.id, 0, "sell", lots, price),) * (min(open_orders + llm.max_orders, MAX_OPEN_ORDERS) + 1),
        unplaced=orders,
        fields=tuple(
            GivenField(name, quoted(texts[name]) if field.type == "string" else _LONGEST_NUMBER)
            for name, field in shown_back.items()
        ),
        past_markets=tuple(PastMarket(number, 300 * price) for number in range(1, market.repeats)),
    )


def sparse_briefing(config: RunConfig) -> Briefing:
    """With all that can be missing left out."""
    full, tick, price = full_briefing(config), config.market.ticks - 1, _price(config)
    view = _without(_full_view(config), _MAY_BE_MISSING)
    view = replace(
        view,
        halted=True,
        two_sided=False,
        history=view.history[:1],
        recent_trades=tuple(trade._replace(side=None) for trade in view.recent_trades[:1]),
        past_periods=tuple(period._replace(price=None, dividend=None) for period in view.past_periods[:1]),
    )
    at_market = full.unplaced[0]._replace(order_type="market", limit_price=None)
    return replace(
        full,
        assets=tuple(replace(view, number=number) for number in range(config.market.assets)),
        memory=(Recollection(tick, "hold", 0, None, None, None, None, price, 0),) * config.llm.memory,
        note=None,
        feed=(),
        margin_call=True,
        open_orders=(at_market._replace(reason=None),),
        fills=(full.fills[0]._replace(order=None),),
        unplaced=(at_market,),
        fields=(),
        past_markets=(),
    )


def _price(config: RunConfig) -> float:
    return config.market.initial_value * config.prompt.price_scale


def _full_view(config: RunConfig) -> AssetView:
    llm, market, price = config.llm, config.market, _price(config)
    tick, lots = market.ticks - 1, llm.max_lots * config.population.size
    volume, dividend = (None if "volume" in llm.hide else lots), (None if "last_dividend" in llm.hide else price)
    period = PastPeriod(market.repeats, market.periods, price, volume, dividend)
    history = (price,) * llm.history
    usual = ["Expected dividends are revised by +1.0%."] * HEADLINES
    texts = sorted([*usual, *(shock.sentence for shock in config.shocks if shock.sentence)], key=len)
    news = tuple(Headline(tick, text) for text in texts[-HEADLINES:])
    view = AssetView(
        0, price, price, price, 100, 100, False, history, price, price, price, 80, 0.1, news, 150, 50, 50,
        last_trade=price,
        clearing_price=price,
        volume=lots,
        recent_trades=(Trade(tick, price, lots, "sell"),) * llm.recent_trades,
        bid_levels=(Level(price, lots),) * llm.levels,
        ask_levels=(Level(price, lots),) * llm.levels,
        past_periods=(period,) * min(llm.past_periods, market.periods * market.repeats),
        cost_basis=price,
        realised_profit=-price * lots,
        unrealised_profit=-price * lots,
    )  # fmt: skip
    return _without(view, [field for name in llm.hide for field in _FIELDS_BEHIND.get(name, (name,))])


def _without(view: AssetView, names: Iterable[str]) -> AssetView:
    empty: dict[str, Any] = {name: () if isinstance(getattr(view, name), tuple) else None for name in names}
    return replace(view, **empty)
