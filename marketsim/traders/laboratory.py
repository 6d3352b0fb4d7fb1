"""Traders for thin laboratory markets, where each must quote both sides for anything to trade."""

from marketsim.config.fields import Fraction, Multiple, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, cancel, limit
from marketsim.traders.observation import Observation


class Appraiser(Trader):
    """Bids a little under what it thinks a lot is worth, and asks a little over, after its fee."""

    margin: Fraction = 0.02
    order_lots: PositiveCount = 1
    ttl_ticks: PositiveCount = 5

    def worth(self, market: Observation) -> float:
        return market.private_signal

    def decide(self, market: Observation) -> list[Intent]:
        worth, intents = self.worth(market), [cancel()]
        for side in (BUY, SELL):
            price = worth * (1 - side * self.margin * self.style) / (1 + side * market.fee_bp / 1e4)
            if lots := min(self.order_lots, market.max_lots(side, price)):
                intents.append(limit(side, lots, price, self.ttl_ticks))
        return intents


class Extrapolator(Appraiser):
    """Thinks that a lot is worth its last price, carried on by its recent return. It ignores value."""

    window_ticks: PositiveCount = 20
    extrapolation: Multiple = 0.5
    noise: Fraction = 0.03

    def worth(self, market: Observation) -> float:
        trend = market.past_return(round(self.window_ticks * self.style) or 1)
        return self.random.lognormal(market.last_price * max(1 + self.extrapolation * trend, 0), self.noise)
