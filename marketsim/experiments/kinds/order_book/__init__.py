"""The order-book market as a kind of experiment."""

from marketsim.experiments.kinds.order_book.adapter import OrderBook
from marketsim.experiments.kinds.order_book.run import OrderBookRun

__all__ = ["OrderBook", "OrderBookRun"]
