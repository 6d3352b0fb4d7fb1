"""Compares two fixed policies in the Gymnasium environment. A learning algorithm goes where `policy` is called."""

import numpy as np

import marketsim
from marketsim.gym import MarketEnv, Vector


def hold(observation: Vector) -> Vector:
    return np.zeros(2, np.float32)


def follow_value(observation: Vector) -> Vector:
    """The largest order at a gap of 2% to the private signal, with a limit 0.2% past the midpoint."""
    return np.array([np.clip(observation[0] / 0.02, -1, 1), 0.1], np.float32)


with MarketEnv(marketsim.load_config("market.ticks=300", "llm.every=5")) as env:
    for policy in (hold, follow_value):
        returns = []
        for seed in range(3):
            observation = env.reset(seed=seed)[0]
            total, ended = 0.0, False
            while not ended:
                observation, reward, ended = env.step(policy(observation))[:3]
                total += reward
            returns.append(total)
        print(f"{policy.__name__}: mean return {np.mean(returns):+.2%}")
