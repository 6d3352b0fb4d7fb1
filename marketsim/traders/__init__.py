"""The classical traders, and what any trader sees and does."""

from marketsim.traders.contrarian import Contrarian
from marketsim.traders.fundamentalist import Fundamentalist
from marketsim.traders.laboratory import Appraiser, Extrapolator
from marketsim.traders.market_maker import MarketMaker
from marketsim.traders.noise import Noise
from marketsim.traders.trend import Leveraged, Trend

__all__ = ["Appraiser", "Contrarian", "Extrapolator", "Fundamentalist", "Leveraged", "MarketMaker", "Noise", "Trend"]
