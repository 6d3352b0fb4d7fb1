"""One prompt of a study gets only invalid answers, and the other's valid ones must not hide that."""

import pytest

import marketsim as api

from support.launching import design, marketsim
from support.servers import KEYS, Act, ModelServer
from support.studies import load

DESIGN = """
market: {ticks: 120, warmup: 40}
llm: {share: 0.08}
seeds: 8
cells:
  good: {}
  bad: {prompt: {name: muddled, user: "Muddle. Tick {{ tick }}."}}
"""  # A run makes 40 calls. The two prompts have the same system message.
CAUSE = "only 0 of gpt-6-luna's first 50 answers were valid with the prompt muddled"


@pytest.fixture
def server():
    with ModelServer(lambda seen: Act(text="Pardon?") if "Muddle" in seen.user else Act()) as running:
        yield running


def muddled(server):
    return sum("Muddle" in seen.user for seen in server.requests)


@pytest.mark.slow
def test_a_launch_stops_and_the_next_one_buys_nothing(tmp_path, server):
    mine = design(tmp_path, f"{DESIGN}provider: {server.settings()}\n")
    assert CAUSE in marketsim(tmp_path, "run", *mine, "market.ticks=200", status=3, **KEYS)
    bought = len(server.requests)
    assert "with the prompt muddled" in marketsim(tmp_path, "run", *mine, "market.ticks=200", status=3, **KEYS)
    assert (muddled(server), len(server.requests)) == (50, bought)


def test_simulate_stops_by_the_same_rule(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    config = load(f"{DESIGN}provider: {server.settings()}\n")
    with pytest.raises(api.UnfinishedError, match=CAUSE):
        [api.simulate(config, seed, cell) for seed in config.seed_list for cell in config.cells]
    with pytest.raises(api.UnfinishedError, match=CAUSE):
        api.simulate(config, 1, "bad")
    assert muddled(server) == 50
    assert api.simulate(config, 1, "good").outcomes["llm_valid_rate"] > 0.9
