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
    volatility_multiple: NonNegative = 1.35
    max_widening_bp: BasisPoints = 100.0
    volatility_weight: Fraction = 0.15
    skew_bp_per_lot: NonNegative = 0.2
    ttl_ticks: PositiveCount = 10

    def decide(self, market: Observation) -> list[Intent]:
        widening_bp = min(self.volatility_multiple * market.volatility_bp(self.volatility_weight), self.max_widening_bp)
        half_spread_bp = self.style * (self.base_half_spread_bp + widening_bp)
        skew_bp = max(min(self.skew_bp_per_lot * (market.lots - self.endowment_lots), 1e5), -1e5)
        fee_bp = max(market.maker_fee_bp, -half_spread_bp / 2)  # A rebate must not make its own quotes cross.
        # The last trade's price includes the fee that its maker passed on, which is no news about the price.
        centre_bp = -skew_bp - market.last_aggressor * fee_bp
        intents = [cancel()]
        for side in [BUY, SELL]:
            break_even = market.last_price * math.exp((centre_bp - side * half_spread_bp) / 1e4)
            price = _quote(market, side, break_even, fee_bp)
            if lots := min(self.quote_lots, market.max_lots(side, price)):
                intents.append(limit(side, lots, price, self.ttl_ticks))
        return intents


def _quote(market: Observation, side: int, break_even: float, maker_fee_bp: float) -> float:
    """Covers the maker's fee, and reaches the other side of the book only if that covers the taker's fee too."""
    resting = break_even / (1 + side * maker_fee_bp / 1e4)
    opposite = market.ask if side == BUY else market.bid
    if opposite is None or side * (resting - opposite) < 0:
        return resting
    taking = break_even / (1 + side * market.taker_fee_bp / 1e4)
    return taking if side * (taking - opposite) >= 0 else opposite - side * market.price_step
