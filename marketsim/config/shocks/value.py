"""A real and lasting change in value."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from marketsim.config.shocks.base import Revision, Shock

if TYPE_CHECKING:
    from marketsim.config.market import Market
    from marketsim.config.run import RunConfig


class ValueShock(Shock):
    moves_valuations = True
    is_permanent = True
    own_settings = frozenset({"announced"})

    def revision(self, market: "Market") -> Revision:
        return Revision(self.tick + (0 if self.announced else market.report_lag_ticks), market.ticks, is_true=True)

    def contradictions(self, run: "RunConfig") -> Iterator[str]:
        if not run.market.asset.can_be_revalued:
            yield " changes the value, which the dividends of market.value.lifetime fix"
