from marketsim.config.fields import NonNegative, Positive, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, market_order
from marketsim.traders.inventory import holds_back, stretch
from marketsim.traders.observation import Observation


class Trend(Trader):
    """Buys after a rise and sells after a fall."""

    window_ticks: PositiveCount = 10
    threshold_bp: NonNegative = 20.0
    order_lots: PositiveCount = 8
    max_stretch: Positive = 1.0

    def decide(self, market: Observation) -> list[Intent]:
        move = market.past_return(round(self.window_ticks * self.style) or 1)
        # The makers' fee is in their quotes, so a market order bears both.
        if abs(move) * 1e4 <= self.threshold_bp + market.taker_fee_bp + market.maker_fee_bp:
            return []
        side = BUY if move > 0 else SELL
        if holds_back(side, stretch(market, self.endowment_lots), self.max_stretch, self.random):
            return []
        lots = min(self.order_lots, market.max_lots(side, market.mid))
        return [market_order(side, lots)] if lots else []


class Leveraged(Trend):
    """Follows longer trends with larger orders. Its slot's leverage cap is what lets it borrow."""

    window_ticks: PositiveCount = 20
    order_lots: PositiveCount = 15
    max_stretch: Positive = 3.0
