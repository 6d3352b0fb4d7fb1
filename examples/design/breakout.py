from marketsim import BUY, SELL, Intent, Observation, Trader, market_order


class Breakout(Trader):
    """Buys at a new high and sells at a new low."""

    window_ticks: int = 30
    order_lots: int = 10

    def decide(self, market: Observation) -> list[Intent]:
        earlier = market.mids(self.window_ticks)[:-1]
        if not earlier or min(earlier) <= market.mid <= max(earlier):
            return []
        side = BUY if market.mid > max(earlier) else SELL
        lots = min(self.order_lots, market.max_lots(side, market.mid))
        return [market_order(side, lots)] if lots else []
