from marketsim.config.fields import NonNegative, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, market_order
from marketsim.traders.observation import Observation


class Trend(Trader):
    """Buys after a rise and sells after a fall."""

    window_ticks: PositiveCount = 10
    threshold_bp: NonNegative = 20.0
    order_lots: PositiveCount = 8

    def decide(self, market: Observation) -> list[Intent]:
        move = market.past_return(round(self.window_ticks * self.style) or 1)
        if abs(move) * 1e4 <= self.threshold_bp:
            return []
        side = BUY if move > 0 else SELL
        lots = min(self.order_lots, market.max_lots(side, market.mid))
        return [market_order(side, lots)] if lots else []


class Leveraged(Trend):
    """Follows longer trends with larger orders. Its slot's leverage cap is what lets it borrow."""

    window_ticks: PositiveCount = 20
    order_lots: PositiveCount = 15
