"""A function of the user's own, which is given `Levers` in each tick of the shock's duration."""

from typing import Self

from pydantic import model_validator

from marketsim.config.shocks.base import MarketControls, Shock


class CustomShock(Shock):
    own_settings = frozenset({"target", "options"})

    def act(self, controls: MarketControls, tick: int) -> None:
        if self.tick <= tick < self.end:
            controls.call_own_function()

    def check_size(self) -> None:
        """Any size will do, since the function decides what it means."""

    @model_validator(mode="after")
    def _has_a_function(self) -> Self:
        if not self.target:
            raise ValueError("kind: custom, _target_ and options go together")
        return self
