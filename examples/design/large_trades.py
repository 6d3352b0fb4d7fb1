from marketsim.config.run import RunConfig
from marketsim.simulation.tables import Frames


def share_of_volume(frames: Frames, config: RunConfig, at_least_lots: int = 20) -> float | None:
    """The share of the volume after the warm-up that is in large trades."""
    lots = frames.trades.loc[frames.trades["tick"] >= config.market.warmup, "lots"]
    return float(lots[lots >= at_least_lots].sum() / lots.sum()) if len(lots) else None
