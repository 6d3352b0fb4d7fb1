"""All that a prompt template can name. Each value is public, or the trader's own.

Prices and money are multiplied by `prompt.price_scale`, and what `llm.hide` names is None.
"""

from dataclasses import dataclass
from typing import Self

from marketsim.config.run import RunConfig
from marketsim.economy.news import Headline
from marketsim.llm.blotter import Position
from marketsim.llm.feed import Post
from marketsim.llm.memory import GivenField, PastMarket, Recollection
from marketsim.llm.order_feasibility import Limits, affordable_lots
from marketsim.llm.order_views import FillView, OrderView
from marketsim.llm.tape import Level, PastPeriod, Tape, Trade
from marketsim.traders.observation import Observation

HISTORY_SPACING_TICKS = 4
HEADLINES = 3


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
    clearing_price: float | None = None
    volume: int | None = None  # In the last `every_ticks`.
    recent_trades: tuple[Trade, ...] = ()  # Oldest first.
    bid_levels: tuple[Level, ...] = ()  # Best first.
    ask_levels: tuple[Level, ...] = ()
    past_periods: tuple[PastPeriod, ...] = ()  # Oldest first.
    cost_basis: float | None = None  # None without a position.
    realised_profit: float | None = None
    unrealised_profit: float | None = None

    @classmethod
    def of(cls, market: Observation, limits: Limits, tape: Tape, position: Position, config: RunConfig) -> Self:
        hidden, scale = config.llm.hide, config.prompt.price_scale
        mids = market.mids(config.llm.history * HISTORY_SPACING_TICKS)

        def price(name: str, amount: float | None) -> float | None:
            return None if amount is None or name in hidden else amount * scale

        def levels(side: tuple[Level, ...]) -> tuple[Level, ...]:
            """They would give away the quotes and the depth."""
            shown = () if {"levels", "quotes", "depth"} & set(hidden) else side
            return tuple(Level(level.price * scale, level.lots) for level in shown)

        def period(past: PastPeriod) -> PastPeriod:
            volume, dividend = None if "volume" in hidden else past.volume, price("last_dividend", past.dividend)
            return PastPeriod(past.market, past.number, past.price and past.price * scale, volume, dividend)

        trades = () if "recent_trades" in hidden else tape.trades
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
            max_buy=min(affordable_lots(limits, "buy", None), limits.max_lots),
            max_sell=min(limits.sellable_lots, limits.max_lots),
            has_price=market.has_price,
            two_sided=market.bid is not None and market.ask is not None,
            last_trade=price("last_trade", market.last_trade),
            clearing_price=price("clearing_price", tape.clearing_price),
            volume=None if "volume" in hidden else tape.volume(market.tick, config.llm.every),
            recent_trades=tuple(Trade(one.tick, one.price * scale, one.lots, one.side) for one in trades),
            bid_levels=levels(tape.bid_levels),
            ask_levels=levels(tape.ask_levels),
            past_periods=() if "past_periods" in hidden else tuple(map(period, tape.periods)),
            cost_basis=price("cost_basis", position.cost_basis if position.lots else None),
            realised_profit=price("profit", position.realised_profit),
            unrealised_profit=price("profit", position.lots * (market.mid - position.cost_basis) + 0.0),
        )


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
    slot: int = 0
    market_number: int = 1
    open_orders: tuple[OrderView, ...] = ()
    fills: tuple[FillView, ...] = ()  # Since the last decision.
    unplaced: tuple[OrderView, ...] = ()  # The last decision's orders that were left out or rejected.
    fields: tuple[GivenField, ...] = ()
    past_markets: tuple[PastMarket, ...] = ()
