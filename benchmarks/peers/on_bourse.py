"""The workload as Python agents on Bourse's Rust book, which keeps no accounts and no event log."""

import random
from collections import deque
from typing import Any

import bourse
from bourse.step_sim.agents import BaseAgent

from benchmarks.peers import AGENTS, CHANCE, LIFETIME, STEPS, random_order

_RESTING = 1


class Agent(BaseAgent):  # type: ignore[misc]
    def __init__(self, number: int, seed: int) -> None:
        self.number = number
        self.draws = random.Random(seed * AGENTS + number)
        self.now = 0
        self.expiries: deque[tuple[int, int]] = deque()  # Bourse has no time to live.

    def update(self, _: Any, market: Any) -> None:
        self.now += 1
        if self.expiries and self.expiries[0][0] < self.now:
            order = self.expiries.popleft()[1]
            if market.order_status(order) == _RESTING:
                market.cancel_order(order)
        if self.draws.random() < CHANCE:
            buys, lots, price = random_order(self.draws)
            self.expiries.append((self.now + LIFETIME, market.place_order(buys, lots, self.number, price=price)))


def run(seed: int) -> tuple[int, int]:
    """Returns its orders and trades."""
    market = bourse.core.StepEnv(seed, 0, 1, 100_000)
    bourse.step_sim.run(market, [Agent(number, seed) for number in range(AGENTS)], STEPS, seed, show_progress=False)
    return market.place_order(True, 1, 0, price=1), len(market.get_trades())  # The next id counts the orders.
