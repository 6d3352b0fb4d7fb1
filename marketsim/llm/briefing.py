"""All that a prompt template can name. Each value is something that a classical trader could see.

Prices and money are multiplied by `prompt.price_scale`, and what `llm.hide` names is None.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.exchange.orders import SELL
from marketsim.llm.decision import SIDES, Side
from marketsim.llm.features import Features
from marketsim.llm.feed import Post
from marketsim.llm.order_feasibility import Limits
from marketsim.traders.observation import Observation

HISTORY_SPACING_TICKS = 4
HEADLINES = 3


@dataclass(frozen=True)
class MarketRules:
    assets: int
    auction_every_ticks: int | None
    auction_collar: float
    halt_band: float | None
    halt_window_ticks: int
    halt_ticks: int
    price_step: float
    taker_fee_bp: float
    maker_fee_bp: float
    period_ticks: int
    period_interest: float
    periods: int | None  # This and the next two are stated only for an asset with a lifetime.
    dividends: tuple[float, ...]
    redemption: float
    short_sales: bool
    borrowing: bool  # Whether any trader that a model can replace has a leverage above 1.
    period_loan_interest: float
    period_borrow_fee: float
    maintenance: float
    grace_ticks: int
    every_ticks: int
    max_lots: int
    hidden: tuple[str, ...]
    forecast: bool
    note_chars: int
    post_chars: int  # 0 without a feed.
    sides: tuple[Side, Side]  # In the order in which to list them. The probe reverses it.

    @classmethod
    def of(cls, config: RunConfig, sides: tuple[Side, Side] = SIDES) -> Self:
        market, llm, scale = config.market, config.llm, config.prompt.price_scale
        payments, types = market.asset.stated_payments, config.population.types.values()
        return cls(
            assets=market.assets,
            auction_every_ticks=market.auction.every_ticks if market.mechanism == "auction" else None,
            auction_collar=market.auction.collar,
            halt_band=market.halts.band,
            halt_window_ticks=market.halts.window_ticks,
            halt_ticks=market.halts.duration_ticks,
            price_step=round(market.price_step * scale, 12),
            taker_fee_bp=market.fees.taker_bp,
            maker_fee_bp=market.fees.maker_bp,
            period_ticks=market.period_ticks,
            period_interest=market.period_interest,
            periods=payments.periods,
            dividends=tuple(dividend * scale for dividend in payments.dividends),
            redemption=payments.redemption * scale,
            short_sales=market.credit.short_sales,
            borrowing=any(one.share and one.leverage > 1 and (llm.replace_makers or not one.maker) for one in types),
            period_loan_interest=market.period_loan_interest,
            period_borrow_fee=market.period_borrow_fee,
            maintenance=market.credit.maintenance,
            grace_ticks=market.credit.grace_ticks,
            every_ticks=llm.every,
            max_lots=llm.max_lots,
            hidden=llm.hide,
            forecast=llm.forecast,
            note_chars=llm.note_chars,
            post_chars=llm.post_chars if llm.feed_posts else 0,
            sides=sides,
        )


@dataclass(frozen=True)
class AssetView:
    number: int
    mid: float
    bid: float | None
    ask: float | None
    bid_depth5: int | None
    ask_depth5: int | None
    halted: bool
    history: tuple[float, ...]  # Midpoints, oldest first, HISTORY_SPACING_TICKS apart.
    public_value: float | None
    news_estimate: float | None
    private_signal: float | None
    signal_error_bp: float | None
    last_dividend: float | None
    headlines: tuple[Headline, ...]
    lots: int
    max_buy: int
    max_sell: int
    has_price: bool = True  # False while `mid` is only the opening price.
    two_sided: bool = True
    last_trade: float | None = None

    @classmethod
    def of(cls, market: Observation, limits: Limits, config: RunConfig) -> Self:
        hidden, scale = config.llm.hide, config.prompt.price_scale
        mids = market.mids(config.llm.history * HISTORY_SPACING_TICKS)

        def price(name: str, amount: float | None) -> float | None:
            return None if amount is None or name in hidden else amount * scale

        return cls(
            number=market.asset,
            mid=market.mid * scale,
            bid=price("quotes", market.bid),
            ask=price("quotes", market.ask),
            bid_depth5=None if "depth" in hidden else market.bid_depth5,
            ask_depth5=None if "depth" in hidden else market.ask_depth5,
            halted=market.halted,
            history=tuple(mid * scale for mid in reversed(mids[::-HISTORY_SPACING_TICKS])),
            public_value=price("public_value", market.public_value),
            news_estimate=price("news_estimate", market.news_estimate),
            private_signal=price("private_signal", market.private_signal),
            signal_error_bp=None if "private_signal" in hidden else market.signal_error_bp,
            last_dividend=price("last_dividend", market.last_dividend),
            headlines=() if "headlines" in hidden else tuple(market.headlines[-HEADLINES:]),
            lots=market.lots,
            max_buy=min(limits.affordable_lots("buy", None), limits.max_lots),
            max_sell=min(limits.sellable_lots, limits.max_lots),
            has_price=market.has_price,
            two_sided=market.bid is not None and market.ask is not None,
            last_trade=None if market.last_trade is None else market.last_trade * scale,
        )


@dataclass(frozen=True)
class Recollection:
    """One of the trader's own past decisions. An invalid answer is remembered as the hold that it became."""

    tick: int
    action: str
    asset: int
    side: str | None
    order_type: str | None
    quantity: int | None
    limit_price: float | None
    mid: float
    filled_lots: int


@dataclass(frozen=True)
class Briefing:
    tick: int
    cash: float
    wealth: float
    assets: tuple[AssetView, ...]
    memory: tuple[Recollection, ...]
    note: str | None  # Quoted.
    feed: tuple[Post, ...]
    latency_ticks: int = 0
    leverage_cap: float = 1.0
    margin_call: bool = False


def limits_of(market: Observation, rules: MarketRules) -> Limits:
    return Limits(
        mid=market.mid,
        market_price=market.ask or market.mid,
        price_step=market.price_step,
        fee=max(rules.taker_fee_bp, rules.maker_fee_bp) / 1e4,
        buying_power=market.buying_power,
        sellable_lots=market.max_lots(SELL, market.mid),
        max_lots=rules.max_lots,
        halted=market.halted,
    )


def unknown_to_model(config: RunConfig) -> frozenset[str]:
    unknown: set[str] = {*config.llm.hide, *(() if config.llm.history > 1 else ("history",))}
    return frozenset(unknown) - config.market.asset.known_from_the_rules


def features_of(market: Observation, hidden: Collection[str] = ()) -> Features:
    """What is hidden counts as 0, so that the providers that read no text lose it too."""
    depth = 0 if "depth" in hidden else market.bid_depth5 + market.ask_depth5
    bid, ask = (None, None) if "quotes" in hidden else (market.bid, market.ask)
    return Features(
        private_gap=0.0 if "private_signal" in hidden else market.private_signal / market.mid - 1,
        public_gap=0.0 if "public_value" in hidden else market.public_value / market.mid - 1,
        news_gap=0.0 if "news_estimate" in hidden else market.news_estimate / market.mid - 1,
        past_return=0.0 if "history" in hidden else market.past_return(20),
        spread=(ask - bid) / market.mid if ask and bid else 0.0,
        depth_imbalance=(market.bid_depth5 - market.ask_depth5) / depth if depth else 0.0,
        position_share=market.lots * market.mid / market.wealth if market.wealth > 0 else 0.0,
    )
