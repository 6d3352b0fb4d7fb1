"""`simulate` spends through the same guards as a launch."""

import pytest

import marketsim

from support.launching import write
from support.servers import KEYS, Act, ModelServer

SHORT = ("market.ticks=80", "market.warmup=40", "llm.share=0.05")  # 15 calls.


def test_a_loop_of_short_runs_stops_buying_invalid_answers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with ModelServer(lambda seen: Act(stop="truncated")) as server:
        config = marketsim.load_config(*SHORT, *server.overrides())
        with pytest.raises(marketsim.UnfinishedError, match="output cap"):
            [marketsim.simulate(config, seed) for seed in range(10)]
    assert len(server.requests) == 50


def test_a_key_in_the_error_of_a_users_provider_is_not_recorded(tmp_path):
    write(tmp_path, "leaky.py", "def answer(*_):\n    raise ValueError('400 for http://127.0.0.1/v1?key=AIzaSecret')\n")
    provider = [
        "provider=custom",
        "provider._target_=leaky.answer",
        "provider.model=own",
        "provider.prices={input:0,output:0}",
    ]
    with pytest.raises(marketsim.UnfinishedError, match=r"400 for http://127.0.0.1/v1\?\[key\]$"):
        marketsim.simulate(marketsim.load_config(*SHORT, *provider), 1)
    assert "AIza" not in (tmp_path / "results/spend/audit.jsonl").read_text()
