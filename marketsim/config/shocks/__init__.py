"""Events that a design schedules."""

from marketsim.config.shocks.base import Shock

__all__ = ["Shock"]
