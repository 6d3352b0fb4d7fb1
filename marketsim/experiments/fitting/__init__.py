"""Fits the order-book market to a series of real prices, by simulated moments."""

from marketsim.experiments.fitting.fitting import Fitted, fit
from marketsim.experiments.fitting.runs import Observer

__all__ = ["Fitted", "Observer", "fit"]
