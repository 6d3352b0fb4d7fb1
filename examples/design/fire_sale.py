from marketsim.simulation.levers import Levers


def fund_dumps(levers: Levers, makers_away_ticks: int = 5) -> None:
    """A fund sells `size` of the supply over the shock's duration, and the market makers step back at first."""
    if levers.elapsed_ticks == 0:
        levers.announce("A large fund is selling its position.")
        levers.pause("market_maker", makers_away_ticks)
    levers.sell(max(round(levers.size * levers.supply_lots / levers.duration), 1))
