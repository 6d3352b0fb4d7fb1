from marketsim.config.fields import NonNegative, Positive, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, limit
from marketsim.traders.inventory import holds_back, stretch
from marketsim.traders.observation import Observation


class Contrarian(Trader):
    """Bets that the midpoint returns to its moving average."""

    window_ticks: PositiveCount = 20
    threshold_bp: NonNegative = 20.0
    order_lots: PositiveCount = 8
    ttl_ticks: PositiveCount = 5
    max_stretch: Positive = 1.0

    def decide(self, market: Observation) -> list[Intent]:
        mids = market.mids(self.window_ticks)
        gap = market.mid * float(len(mids)) / _total(mids) - 1
        if abs(gap) * 1e4 <= self.threshold_bp * self.style + market.fee_bp:
            return []
        side = SELL if gap > 0 else BUY
        if holds_back(side, stretch(market, self.endowment_lots), self.max_stretch, self.random):
            return []
        lots = min(self.order_lots, market.max_lots(side, market.mid))
        return [limit(side, lots, market.mid, self.ttl_ticks)] if lots else []


def _total(prices: list[float]) -> float:
    """Rounded once, as by `math.fsum`, which is many times slower. What each addition loses is added at the end."""
    total = lost = 0.0
    for price in prices:
        before, total = total, total + price
        added = total - before
        lost += (before - (total - added)) + (price - added)
    return total + lost
