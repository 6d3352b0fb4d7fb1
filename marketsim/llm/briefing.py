"""All that a prompt template can name. Each value is something that a classical trader could see."""

from dataclasses import dataclass
from typing import Self

from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.exchange.orders import SELL
from marketsim.llm.messages import Features
from marketsim.llm.validation import Limits
from marketsim.traders.observation import Observation

HISTORY_POINTS = 6
HISTORY_SPACING_TICKS = 4
HEADLINES = 3


@dataclass(frozen=True)
class MarketRules:
    assets: int
    auction_every_ticks: int | None
    price_step: float
    taker_fee_bp: float
    maker_fee_bp: float
    period_ticks: int
    period_interest: float
    short_sales: bool
    every_ticks: int
    max_lots: int

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        market = config.market
        return cls(
            assets=market.assets,
            auction_every_ticks=market.auction.every_ticks if market.mechanism == "auction" else None,
            price_step=market.price_step,
            taker_fee_bp=market.fees.taker_bp,
            maker_fee_bp=market.fees.maker_bp,
            period_ticks=market.period_ticks,
            period_interest=market.period_rate(market.interest_per_tick),
            short_sales=market.credit.short_sales,
            every_ticks=config.llm.every,
            max_lots=config.llm.max_lots,
        )


@dataclass(frozen=True)
class AssetView:
    number: int
    mid: float
    bid: float | None
    ask: float | None
    bid_depth5: int
    ask_depth5: int
    halted: bool
    history: tuple[float, ...]  # Midpoints, oldest first, HISTORY_SPACING_TICKS apart.
    public_value: float
    news_estimate: float
    private_signal: float
    signal_error_bp: float
    last_dividend: float
    headlines: tuple[Headline, ...]
    lots: int
    max_buy: int
    max_sell: int

    @classmethod
    def of(cls, market: Observation, limits: Limits) -> Self:
        mids = market.mids((HISTORY_POINTS - 1) * HISTORY_SPACING_TICKS + 1)
        return cls(
            number=market.asset,
            mid=market.mid,
            bid=market.bid,
            ask=market.ask,
            bid_depth5=market.bid_depth5,
            ask_depth5=market.ask_depth5,
            halted=market.halted,
            history=tuple(reversed(mids[::-HISTORY_SPACING_TICKS])),
            public_value=market.public_value,
            news_estimate=market.news_estimate,
            private_signal=market.private_signal,
            signal_error_bp=market.signal_error_bp,
            last_dividend=market.last_dividend,
            headlines=tuple(market.headlines[-HEADLINES:]),
            lots=market.lots,
            max_buy=min(limits.affordable_lots("buy", None), limits.max_lots),
            max_sell=min(limits.sellable_lots, limits.max_lots),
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


def limits_of(market: Observation, rules: MarketRules) -> Limits:
    return Limits(
        mid=market.mid,
        market_price=market.ask or market.mid,
        price_step=market.price_step,
        fee=max(rules.taker_fee_bp, rules.maker_fee_bp) / 1e4,
        buying_power=market.buying_power,
        sellable_lots=market.max_lots(SELL, market.mid),
        max_lots=rules.max_lots,
    )


def features_of(market: Observation) -> Features:
    depth = market.bid_depth5 + market.ask_depth5
    return Features(
        private_gap=market.private_signal / market.mid - 1,
        public_gap=market.public_value / market.mid - 1,
        news_gap=market.news_estimate / market.mid - 1,
        past_return=market.past_return(20),
        spread=(market.ask - market.bid) / market.mid if market.ask and market.bid else 0.0,
        depth_imbalance=(market.bid_depth5 - market.ask_depth5) / depth if depth else 0.0,
        position_share=market.lots * market.mid / market.wealth if market.wealth > 0 else 0.0,
    )


def example_briefing(config: RunConfig, *, sparse: bool = False) -> Briefing:
    """A made-up briefing, as long as one gets or else with all that can be missing left out."""
    price, tick = config.market.value.initial, config.market.ticks - 1
    quote = None if sparse else price
    news = () if sparse else (Headline(tick, "Expected dividends are revised by +1.0%."),) * HEADLINES
    history = (price,) * (1 if sparse else HISTORY_POINTS)
    assets = tuple(
        AssetView(
            number, price, quote, quote, 100, 100, sparse, history, price, price, price, 80, 0.1, news, 150, 50, 50
        )
        for number in range(config.market.assets)
    )
    held = Recollection(tick, "hold", 0, None, None, None, None, price, 0)
    bought = Recollection(tick, "order", 0, "buy", "limit", 20, price, price, 20)
    return Briefing(tick, 150 * price, 300 * price, assets, (held if sparse else bought,) * config.llm.memory)
