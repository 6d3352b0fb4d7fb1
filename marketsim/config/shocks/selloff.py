"""An outsider brings new lots, and sells them evenly over the shock's duration."""

from marketsim.config.shocks.base import MarketControls, Shock


class Selloff(Shock):
    def act(self, controls: MarketControls, tick: int) -> None:
        if tick == self.tick:
            controls.bring_lots(self.size, self.asset)
        if self.tick <= tick < self.end:
            controls.sell_brought_lots(self.asset, ticks_left=self.end - tick)
