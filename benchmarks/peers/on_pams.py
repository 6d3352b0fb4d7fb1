"""The workload on PAMS. `python -m benchmarks.peers.on_pams SEED` prints its orders and CPU seconds, imports apart."""

import random
import sys
import time
from typing import Any

import pams

from benchmarks.peers import AGENTS, CENTRE, CHANCE, LIFETIME, STEPS, random_order


class Crowd(pams.agents.Agent):  # type: ignore[misc]
    sent = 0

    def submit_orders(self, markets: list[Any]) -> list[Any]:
        if self.prng.random() >= CHANCE:
            return []
        buys, lots, price = random_order(self.prng)
        self.sent += 1
        return [
            pams.Order(
                self.agent_id, markets[0].market_id, buys, pams.LIMIT_ORDER, lots, price=float(price), ttl=LIFETIME
            )
        ]


def run(seed: int) -> int:
    trading = {"withOrderPlacement": True, "withOrderExecution": True, "withPrint": False, "maxNormalOrders": AGENTS}
    session = {"sessionName": "only", "iterationSteps": STEPS, **trading}
    settings = {
        "simulation": {"markets": ["book"], "agents": ["crowd"], "sessions": [session]},
        "book": {"class": "Market", "tickSize": 1.0, "marketPrice": float(CENTRE)},
        "crowd": {"class": "Crowd", "numAgents": AGENTS, "markets": ["book"], "assetVolume": 50, "cashAmount": 10**6},
    }
    runner = pams.runners.SequentialRunner(settings, prng=random.Random(seed))
    runner.class_register(Crowd)
    runner._setup()  # `main` is these two calls, and prints the time.
    runner._run()
    return sum(agent.sent for agent in runner.simulator.agents)


if __name__ == "__main__":
    started = time.process_time()
    print(run(int(sys.argv[1])), time.process_time() - started)
