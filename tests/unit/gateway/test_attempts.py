import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from marketsim.errors import UnfinishedError
from marketsim.gateway import retries
from marketsim.gateway.cache import ResponseCache

from support.servers import Act, ModelServer, decision

HOSTED = ["openai", "anthropic"]
MAY_BE_BILLED = {
    "500": Act(status=500),
    "unavailable": Act(status=503),
    "a proxy's page": Act(status=502, raw=b"<html>Bad gateway</html>"),
    "broken JSON": Act(raw=b'{"status": "comp'),
    "HTML": Act(raw=b"<html>Sign in to the Wi-Fi</html>", headers={"content-type": "text/html"}),
    "other JSON": Act(raw=b"[]"),
    "not UTF-8": Act(raw=b"\xff\xfe\xfa"),
    "not gzip": Act(headers={"content-encoding": "gzip"}),
    "hung up": Act(hang_up=True),
}


def first(act):
    return lambda seen: Act() if seen.number else act


@pytest.mark.parametrize("name", HOSTED)
@pytest.mark.parametrize("fault", MAY_BE_BILLED)
def test_a_failure_that_may_have_been_billed_is_retried_and_stays_counted(desk, server, name, fault):
    server.script = first(MAY_BE_BILLED[fault])
    (answer,) = desk.ask(desk.requests(1, name))
    failed, answered = desk.audit
    assert (len(server.requests), answer.attempts, failed["outcome"]) == (2, 2, "failed")
    assert failed["charged_usd"] == failed["reserved_usd"]
    assert server.bill_usd <= desk.spent_usd == pytest.approx(failed["reserved_usd"] + answered["charged_usd"])


@pytest.mark.parametrize("name", HOSTED)
def test_a_call_that_times_out_sends_one_request_per_attempt_and_each_stays_counted(desk, server, name):
    server.script = lambda seen: Act(delay_s=60 * (seen.number > 0))
    desk.ask(desk.requests(1, name, seed=0))  # The SDK's first request is slow to leave.
    assert "provider.timeout_s=0.5 (2 attempts)" in desk.refusal(desk.requests(1, name, timeout_s=0.5), max_attempts=2)
    assert len(server.requests) == len(desk.audit) == 3
    assert all(row["charged_usd"] == row["reserved_usd"] for row in desk.audit[1:])
    assert desk.spent_usd >= server.bill_usd


@pytest.mark.parametrize("name", HOSTED)
def test_throttling_costs_nothing_and_is_no_failure(desk, server, name):
    error = {"type": "rate_limit_error", "message": "Slow down, or add a card at /account/billing_overview."}
    server.script = lambda seen: Act(status=429, error=error) if seen.number < 4 else Act()
    (answer,) = desk.ask(desk.requests(1, name), max_attempts=1)
    assert [row["outcome"] for row in desk.audit] == ["released"] * 4 + ["answered"]
    assert (answer.attempts, desk.spent_usd) == (5, server.bill_usd)


@pytest.mark.parametrize("header", [{"retry-after": "0.3"}, {"retry-after-ms": "300", "retry-after": "0"}])
def test_retry_after_holds_back_every_call(desk, server, header):
    server.script = first(Act(status=429, headers=header))
    desk.ask(desk.requests(3))
    assert server.requests[1].at - server.requests[0].at >= 0.3


@pytest.mark.parametrize(
    "until", ["7200", format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)], ids=len
)
def test_a_wait_of_hours_stops_the_gateway(desk, server, until):
    server.script = lambda seen: Act(status=429, headers={"retry-after": until})
    assert "s more" in desk.refusal(desk.requests(3))
    assert len(server.requests) == 1


def test_time_spent_idle_is_not_time_spent_throttled(desk, server, monkeypatch):
    monkeypatch.setattr(retries, "THROTTLE_PATIENCE_S", 0.2)
    server.script = lambda seen: Act(status=429 if seen.number == 1 else 200)
    one, other = desk.requests(2)
    with desk.gateway([one]) as answer:
        answer([one])
        time.sleep(0.3)
        assert answer([other])[0].attempts == 2


@pytest.mark.parametrize(
    ("name", "status", "error", "cause"),
    [
        *((name, 401, {}, "the API key was refused") for name in HOSTED),
        ("openai", 429, {"type": "insufficient_quota"}, "billing: as scripted [insufficient_quota]"),
        ("openai", 429, {"code": "project_spend_limit_exceeded"}, "billing"),
        ("anthropic", 429, {"type": "EnforcedSpendLimitReachedError"}, "billing"),
        ("anthropic", 429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "billing"),
        ("anthropic", 402, {}, "billing"),
        ("anthropic", 400, {"message": "This model has no effort."}, "This model has no effort."),
        ("openai", 403, {}, "HTTP 403"),
        ("openai", 404, {}, "no such model"),
        ("local", 400, {"type": "exceed_context_size_error"}, "exceed_context_size_error"),
    ],
)
def test_an_error_that_no_retry_can_cure_stops_everything_at_the_first_request(
    desk, server, name, status, error, cause
):
    server.script = lambda seen: Act(status=status, error=error)
    assert cause in desk.refusal(desk.requests(30, name))
    assert (len(server.requests), desk.spent_usd) == (1, 0)


def test_answers_in_flight_when_the_credit_runs_out_are_stored(desk, server):
    broke = Act(status=429, error={"type": "insufficient_quota"})
    server.script = lambda seen: Act(delay_s=0.2) if seen.number < 5 else broke
    desk.refusal(desk.requests(20))
    server.script = lambda seen: Act()
    assert sum(answer.cached_hit for answer in desk.ask(desk.requests(20))) == 5
    assert desk.spent_usd == server.bill_usd


@pytest.mark.parametrize("name", HOSTED)
def test_a_redirect_is_not_followed(desk, server, name):
    with ModelServer() as other:
        server.script = lambda seen: Act(status=307, headers={"location": f"{other.url()}/{seen.api}"})
        assert f"provider.base_url has moved to {other.url()}" in desk.refusal(desk.requests(1, name))
    assert (other.requests, desk.spent_usd) == ([], 0)


def test_a_server_that_is_not_there_costs_nothing(desk):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        requests = desk.requests(30, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        assert "check provider.base_url" in desk.refusal(requests)
    assert desk.spent_usd == 0


def test_an_outage_is_probed_by_one_call_and_not_by_all(desk, server):
    server.script = lambda seen: Act(status=503 if seen.number else 200)
    assert "HTTP 503" in desk.refusal(desk.requests(40), max_attempts=8)
    assert len(server.requests) <= 40 + 8 + 4  # Each call's own eight attempts would be 313.


def test_all_calls_go_on_when_an_outage_ends(desk, server):
    server.script = lambda seen: Act(status=503 if 0 < seen.number < 24 else 200)
    assert len(desk.ask(desk.requests(20))) == len(server.billed) == 20


def test_one_request_that_always_fails_does_not_stop_the_others(desk, server):
    failing, overtaken = threading.Event(), threading.Event()

    def script(seen):
        if seen.body["max_output_tokens"] != 666:
            return Act()
        if seen.number > 1:
            failing.set()
        return Act(status=500, hold=overtaken if seen.number > 1 else None)

    server.script = script
    good = desk.requests(3)
    with desk.gateway(good, max_attempts=3) as answer, ThreadPoolExecutor() as workers:
        answer(good[:1])
        poisoned = workers.submit(answer, desk.requests(1, max_output_tokens=666))
        failing.wait(60)
        answer(good[1:2])
        overtaken.set()
        with pytest.raises(UnfinishedError, match="3 attempts"):
            poisoned.result()
        assert answer(good[2:])[0].attempts == 1


def test_a_full_disk_stops_the_buying(desk, server, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ResponseCache, "store", full)
    assert "No space left" in desk.refusal(desk.requests(30))
    assert (len(server.requests), desk.spent_usd) == (1, server.bill_usd)


@pytest.mark.parametrize("name", [*HOSTED, "local"])
def test_a_low_output_cap_stops_the_buying_after_fifty_answers(desk, server, name):
    server.script = lambda seen: Act('{"action": "ho', stop="truncated")
    cause = desk.refusal(desk.requests(120, name, max_output_tokens=16))
    assert "50 were truncated (cut off by the output cap; raise provider.max_output_tokens from 16)" in cause
    assert len(server.requests) == 50


def test_the_commonest_cause_is_named_whatever_its_details(desk, server):
    def script(seen):
        wrong = [{"confidence": 2}, {"action": "wait"}, {"rationale": 1}]
        return Act("No.", stop="refused") if seen.number < 20 else Act(decision(seen, **wrong[seen.number % 3]))

    server.script = script
    assert "30 were malformed (10 of them: " in desk.refusal(desk.requests(60))


def test_half_of_the_first_fifty_valid_is_enough(desk, server):
    server.script = lambda seen: Act() if 25 <= seen.number < 50 else Act("Hmm.")
    assert len(desk.ask(desk.requests(60))) == 60
