import math

from marketsim.config.fields import BasisPoints, Fraction, NonNegative, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, cancel, limit
from marketsim.traders.observation import Observation


class MarketMaker(Trader):
    """Quotes both sides of the last trade, leaning against its inventory and wider when the market is volatile."""

    quote_lots: PositiveCount = 20
    base_half_spread_bp: BasisPoints = 1.0
    volatility_multiple: NonNegative = 1.5
    max_widening_bp: BasisPoints = 100.0
    volatility_weight: Fraction = 0.15
    skew_bp_per_lot: NonNegative = 0.2
    ttl_ticks: PositiveCount = 10

    def decide(self, market: Observation) -> list[Intent]:
        widening_bp = min(self.volatility_multiple * market.volatility_bp(self.volatility_weight), self.max_widening_bp)
        half_spread_bp = self.style * (self.base_half_spread_bp + widening_bp)
        skew_bp = self.skew_bp_per_lot * (market.lots - self.endowment_lots)
        intents = [cancel()]
        for side in [BUY, SELL]:
            price = market.last_price * math.exp(-(skew_bp + side * half_spread_bp) / 1e4)
            if lots := min(self.quote_lots, market.max_lots(side, price)):
                intents.append(limit(side, lots, price, self.ttl_ticks))
        return intents
