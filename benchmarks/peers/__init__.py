"""One zero-intelligence workload, on each peer: 100 agents for 600 steps, and about 14,000 limit orders.

An agent that acts sends 1 to 10 lots, up to five price steps from 10,000, so that about half of the orders cross.
An order is withdrawn after 20 steps. Each peer runs in an environment that has it, so nothing here imports marketsim.
"""

import random

AGENTS, STEPS, LIFETIME = 100, 600, 20
CHANCE = 14_000 / (AGENTS * STEPS)
CENTRE = 10_000


def random_order(draws: random.Random) -> tuple[bool, int, int]:
    """Whether it buys, its lots and its price."""
    buys, reach = draws.random() < 0.5, draws.randint(-4, 5)
    return buys, draws.randint(1, 10), CENTRE + reach if buys else CENTRE - reach
