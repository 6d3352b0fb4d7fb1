"""`simulate` spends through the same guards as a launch."""

import shutil

import pytest

import marketsim
from marketsim.experiments.launch.log import logging_to

from support.launching import write
from support.servers import KEYS, Act, ModelServer

SHORT = ("market.ticks=80", "market.warmup=40", "llm.share=0.05")  # 15 calls.
LEAKY = (
    "provider=custom",
    "provider._target_=leaky.answer",
    "provider.model=own",
    "provider.prices={input:0,output:0}",
)


def test_a_loop_of_short_runs_stops_buying_invalid_answers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with ModelServer(lambda seen: Act(stop="truncated")) as server:
        config = marketsim.load_config(*SHORT, *server.overrides())
        with pytest.raises(marketsim.UnfinishedError, match="output cap"):
            [marketsim.simulate(config, seed) for seed in range(10)]
    assert len(server.requests) == 50


def test_a_key_in_the_error_of_a_users_provider_is_not_recorded(tmp_path):
    write(tmp_path, "leaky.py", "def answer(*_):\n    raise ValueError('400 for http://127.0.0.1/v1?key=AIzaSecret')\n")
    with pytest.raises(marketsim.UnfinishedError, match=r"400 for http://127.0.0.1/v1\?\[key\]$"):
        marketsim.simulate(marketsim.load_config(*SHORT, *LEAKY), 1)
    assert "AIza" not in (tmp_path / "results/spend/audit.jsonl").read_text()


def test_invalid_answers_that_are_spread_over_many_replicates_stop_it_too(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with ModelServer(lambda seen: Act(text="Pardon?")) as server:
        configs = (marketsim.load_config(*SHORT, *server.overrides(), f"llm.replicate={n}") for n in range(20))
        with pytest.raises(marketsim.UnfinishedError, match="only 0 of gpt-6-luna's first 100 answers"):
            [marketsim.simulate(config, 1) for config in configs]
    assert 100 <= len(server.requests) <= 101


def test_invalid_answers_that_are_bought_a_second_time_do_not_block_the_stop(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with ModelServer(lambda seen: Act(text="Pardon?")) as server:
        config = marketsim.load_config(*SHORT, *server.overrides())
        [marketsim.simulate(config, seed) for seed in range(3)]
        shutil.rmtree(tmp_path / "results")
        with pytest.raises(marketsim.UnfinishedError, match="first 50 answers"):
            [marketsim.simulate(config, seed) for seed in range(4)]


def test_the_log_has_the_traceback_of_a_users_provider_and_not_its_key(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "AIzaVerySecret")
    code = "import os\ndef answer(*_):\n    try:\n        {}[os.environ['MY_API_KEY']]\n    finally:\n        1 / 0\n"
    write(tmp_path, "leaky.py", code)
    with logging_to(tmp_path / "log"), pytest.raises(marketsim.UnfinishedError, match="ZeroDivisionError"):
        marketsim.simulate(marketsim.load_config(*SHORT, *LEAKY), 1)
    log = (tmp_path / "log").read_text()
    assert all(part in log for part in ('leaky.py", line 4', "KeyError: '[key]'", 'leaky.py", line 6'))
    assert "AIza" not in log
