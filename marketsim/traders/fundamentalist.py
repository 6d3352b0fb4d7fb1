from marketsim.config.fields import Fraction, Multiple, NonNegative, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, cancel, limit
from marketsim.traders.observation import Observation


class Fundamentalist(Trader):
    """Trades towards its estimate of value, in proportion to the mispricing that is left after its fee."""

    public_weight: Fraction = 0.5
    threshold_bp: NonNegative = 15.0
    lots_per_percent: Multiple = 20.0
    max_lots: PositiveCount = 40
    reach: Fraction = 0.7
    ttl_ticks: PositiveCount = 5

    def decide(self, market: Observation) -> list[Intent]:
        public = (market.public_value + market.news_estimate) / 2
        estimate = self.public_weight * public + (1 - self.public_weight) * market.private_signal
        side = BUY if estimate > market.mid else SELL
        break_even = estimate / (1 + side * market.fee_bp / 1e4)
        gap = side * (break_even / market.mid - 1)
        if gap * 1e4 < self.threshold_bp or estimate < market.price_step:
            return [cancel()]
        price = market.mid + self.reach * (break_even - market.mid)
        wanted = min(round(gap * 100 * self.lots_per_percent), self.max_lots)
        lots = min(wanted, market.max_lots(side, price))
        return [cancel(), limit(side, lots, price, self.ttl_ticks)] if lots else [cancel()]
