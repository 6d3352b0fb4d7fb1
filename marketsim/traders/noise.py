import math
from typing import Annotated

from pydantic import Field

from marketsim.config.fields import BasisPoints, Fraction, NonNegative, Positive, PositiveCount
from marketsim.exchange.orders import BUY, SELL
from marketsim.traders.base import Trader
from marketsim.traders.intents import Intent, limit, market_order
from marketsim.traders.inventory import stretch
from marketsim.traders.observation import Observation


class Noise(Trader):
    """Picks a side and a size at random, and either takes the market's price or waits behind the midpoint."""

    market_probability: Fraction = 0.6
    median_lots: Annotated[Positive, Field(le=10**9)] = 8.0
    lots_log_sd: Annotated[NonNegative, Field(le=5)] = 0.8
    distance_bp: BasisPoints = 40.0
    ttl_ticks: PositiveCount = 30
    reversion: Fraction = 0.25
    urgency_bp: Positive = 200.0

    def decide(self, market: Observation) -> list[Intent]:
        random = self.random
        side = BUY if random.chance(0.5 - self.reversion * stretch(market, self.endowment_lots)) else SELL
        wanted = round(random.lognormal(self.median_lots, self.lots_log_sd)) or 1
        if random.chance(self.market_probability):
            # The makers' fee is in their quotes, so a market order bears both.
            if random.exponential() * self.urgency_bp < market.taker_fee_bp + market.maker_fee_bp:
                return []
            lots = min(wanted, market.max_lots(side, market.mid))
            return [market_order(side, lots)] if lots else []
        distance_bp = max(random.exponential() * self.distance_bp + market.maker_fee_bp, 0.0)
        price = market.mid * math.exp(-side * distance_bp / 1e4)
        lots = min(wanted, market.max_lots(side, price))
        return [limit(side, lots, price, self.ttl_ticks)] if lots else []
