import threading

import pytest

from marketsim.gateway import rate_limit

from support.servers import Act, Tokens

MINUTE_S = 0.4
ANNOUNCED = {
    "openai": ("x-ratelimit-limit-requests", "x-ratelimit-limit-tokens"),
    "anthropic": ("anthropic-ratelimit-requests-limit", "anthropic-ratelimit-tokens-limit"),
}


@pytest.fixture(autouse=True)
def _short_minute(monkeypatch):
    monkeypatch.setattr(rate_limit, "WINDOW_S", MINUTE_S)


def tokens(seen):
    return sum(seen.tokens[:4])


def test_no_window_holds_more_requests_than_the_limit_retries_and_other_models_included(desk, server):
    server.script = lambda seen: Act(status=500 if seen.number % 5 == 4 else 200, delay_s=seen.number % 3 / 50)
    desk.ask(desk.requests(7) + desk.requests(7, model="gpt-5.6-luna"), requests_per_minute=6)
    assert server.busiest_window(MINUTE_S) <= 6


def test_no_window_holds_more_tokens_than_the_limit(desk, server):
    server.script = lambda seen: Act(tokens=Tokens(1000, 500, 0, 1000))
    desk.ask(desk.requests(12), tokens_per_minute=12_000)
    assert server.busiest_window(MINUTE_S, tokens) <= 12_000


def test_a_limit_holds_across_restarts(desk, server):
    for seed in range(3):
        desk.ask(desk.requests(3, seed=seed), requests_per_minute=4)
    assert server.busiest_window(MINUTE_S) <= 4


@pytest.mark.parametrize("name", ANNOUNCED)
def test_an_announced_request_limit_is_followed(desk, server, name):
    server.script = lambda seen: Act(headers={ANNOUNCED[name][0]: "5"})
    desk.ask(desk.requests(12, name))
    assert server.busiest_window(MINUTE_S) <= 5


@pytest.mark.parametrize("name", ANNOUNCED)
def test_an_announced_token_limit_is_followed(desk, server, name):
    server.script = lambda seen: Act(tokens=Tokens(1500, output=1000), headers={ANNOUNCED[name][1]: "12000"})
    desk.ask(desk.requests(9, name))
    assert server.busiest_window(MINUTE_S, tokens) <= 12_000


def gathering(server, crowd, **act):
    """After the first call, nobody is answered until that many wait."""
    full = threading.Event()

    def script(seen):
        if seen.number == crowd:
            full.set()
        return Act(hold=full if seen.number else None, delay_s=0.05, **act)

    server.script = script


def test_a_limit_that_is_set_replaces_the_announced_one(desk, server):
    gathering(server, 8, headers={"x-ratelimit-limit-requests": "2"})
    desk.ask(desk.requests(9), requests_per_minute=100)
    assert server.most_in_flight == 8


@pytest.mark.parametrize(("name", "most"), [("openai", 7), ("local", 4)])
def test_calls_in_flight_are_bounded(desk, server, name, most):
    gathering(server, most)
    desk.ask(desk.requests(20, name), concurrency=7)
    assert server.most_in_flight == most


def test_a_request_larger_than_the_token_limit_goes_alone_instead_of_never(desk, server):
    assert len(desk.ask(desk.requests(2), tokens_per_minute=1500)) == 2
    assert server.busiest_window(MINUTE_S) == 1
