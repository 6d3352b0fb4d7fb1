import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import marketsim
from marketsim.gym import MarketEnv

SMALL = ["market.ticks=100", "market.warmup=20", "population.size=40", "llm.every=10"]


@pytest.fixture(scope="module")
def config():
    return marketsim.load_config(*SMALL)


def episode(env, action, seed=3):
    """The info of the reset, and each step's reward and info."""
    _, first = env.reset(seed=seed)
    steps, ended = [], False
    while not ended:
        observation, reward, ended, truncated, info = env.step(np.array(action, np.float32))
        assert observation in env.observation_space
        assert not truncated
        steps.append((reward, info))
    return first, steps


@pytest.mark.filterwarnings("error", "ignore:.*alternative render modes")
def test_check_env_passes(config):
    check_env(MarketEnv(config))


def test_a_learner_who_holds_has_the_run_of_an_inactive_slot(config):
    first, steps = episode(MarketEnv(config), [0, 0])
    inactive = marketsim.simulate(marketsim.load_config(*SMALL, "llm.share=0.025", "llm.policy=inactive"), 3)
    own = inactive.agents.iloc[first["slot"]]
    assert (own["policy"], len(steps)) == ("inactive", len(inactive.decisions))
    assert steps[-1][1]["wealth"] == pytest.approx(own["final_wealth"])
    gained = sum(reward for reward, _ in steps) * own["initial_wealth"]
    assert gained == pytest.approx(own["final_wealth"] - first["wealth"])


def test_an_action_trades_on_its_side_and_only_as_far_as_the_account_goes(config):
    env = MarketEnv(config)
    for action, gain in (([0.1, 1], 5), ([-0.1, 1], -5), ([0.1, -1], 0)):
        first, steps = episode(env, action)
        assert steps[0][1]["lots"][0] - first["lots"][0] == gain
    assert episode(env, [-1, 1])[1][-1][1]["lots"] == (0,)


def test_among_other_llm_traders_and_assets_the_largest_order_is_sent():
    with MarketEnv(marketsim.load_config(*SMALL, "llm.share=0.25", "market.assets=2", "llm.forecast=true")) as env:
        first, steps = episode(env, [0.02, 1, -0.04, 1])
        assert episode(env, [0.02, 1, -0.04, 1]) == (first, steps)
    assert len(steps) == 9
    assert np.subtract(steps[0][1]["lots"], first["lots"]).tolist() == [0, -2]


def test_misuse_is_named(config):
    env = MarketEnv(config)
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(2))
    with pytest.raises(marketsim.InputError, match="it must be from 0 to"):
        env.reset(seed=2**64)
    env.reset(seed=1)
    for action in ([np.nan, 0], [0, 0, 0]):
        with pytest.raises(marketsim.InputError, match="finite numbers"):
            env.step(action)
    with pytest.raises(marketsim.InputError, match=r"llm\.policy is original"):
        MarketEnv(marketsim.load_config("llm.share=0.1", "llm.policy=original"))
