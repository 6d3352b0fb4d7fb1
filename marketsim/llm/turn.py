"""What a replaced trader sees and may do at one decision, as numbers."""

from marketsim.config.run import RunConfig
from marketsim.exchange.orders import SELL
from marketsim.llm.features import Features
from marketsim.llm.market_rules import MarketRules
from marketsim.llm.order_feasibility import Limits, Resting
from marketsim.traders.observation import Observation


class Turn:
    """It has an entry per asset."""

    def __init__(self, markets: list[Observation], features: tuple[Features, ...], limits: tuple[Limits, ...]) -> None:
        self.markets = markets
        self.features = features
        self.limits = limits


def limits_of(market: Observation, rules: MarketRules, resting: tuple[Resting, ...] = ()) -> Limits:
    return Limits(
        market.mid,
        market.ask or market.mid,
        market.price_step,
        max(rules.taker_fee_bp, rules.maker_fee_bp) / 1e4,
        market.buying_power,
        market.max_lots(SELL, market.mid),
        rules.max_lots,
        market.halted,
        rules.max_orders,
        resting,
        market.short_room,
    )


def unknown_to_model(config: RunConfig) -> frozenset[str]:
    unknown: set[str] = {*config.llm.hide, *(() if config.llm.history > 1 else ("history",))}
    return frozenset(unknown) - config.market.asset.known_from_the_rules


def features_of(market: Observation, hidden: frozenset[str]) -> Features:
    """What is hidden counts as 0, so that the providers that read no text lose it too."""
    mid, wealth, bid, ask = market.mid, market.wealth, market.bid, market.ask
    private_gap = 0.0 if "private_signal" in hidden else market.private_signal / mid - 1
    public_gap = 0.0 if "public_value" in hidden else market.public_value / mid - 1
    news_gap = 0.0 if "news_estimate" in hidden else market.news_estimate / mid - 1
    past_return = 0.0 if "history" in hidden else market.past_return(20)
    spread = (ask - bid) / mid if ask and bid and "quotes" not in hidden else 0.0
    depth = 0 if "depth" in hidden else market.bid_depth5 + market.ask_depth5
    depth_imbalance = (market.bid_depth5 - market.ask_depth5) / depth if depth else 0.0
    position_share = market.lots * mid / wealth if wealth > 0 else 0.0
    return Features(private_gap, public_gap, news_gap, past_return, spread, depth_imbalance, position_share)
