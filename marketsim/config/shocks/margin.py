"""The bank withdraws a share of every trader's credit for the shock's duration."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from marketsim.config.shocks.base import MarketControls, Shock

if TYPE_CHECKING:
    from marketsim.config.run import RunConfig


class MarginShock(Shock):
    def act(self, controls: MarketControls, tick: int) -> None:
        if tick == self.tick:
            controls.limit_credit(1 - self.size)
        elif tick == self.end:
            controls.limit_credit(1.0)

    def contradictions(self, run: "RunConfig") -> Iterator[str]:
        if not any(kind.leverage > 1 for kind in run.population.present_types):
            yield " tightens leverage caps, and no type has a leverage above 1"
