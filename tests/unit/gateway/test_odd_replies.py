"""Servers that answer in their own dialect, or that are set up wrongly."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

import marketsim
from marketsim.gateway.cache import ResponseCache
from marketsim.gateway.cache_export import export_entries, import_entries
from marketsim.gateway.ledger import read_possibly_billed
from marketsim.gateway.prices import PICO
from marketsim.gateway.providers.http_errors import http_failure
from marketsim.messages import Usage

from support.servers import Act, Tokens, decision

HOLD = '{"action": "hold", "confidence": 1, "rationale": "No."}'
PRICED = {"prices": {"input": 0.1, "output": 0.5}}
SHORT = ("market.ticks=80", "market.warmup=40", "llm.share=0.08")  # 24 calls, in rounds of two.


def message(**fields):
    return lambda reply: reply["choices"][0]["message"].update(fields)


def finish(reason):
    return lambda reply: reply["choices"][0].update(finish_reason=reason)


def stored(desk):
    with closing(ResponseCache(desk.workspace.cache)) as cache:
        return len(list(cache))


@pytest.mark.parametrize(
    "edit",
    [
        *map(finish, ["eos_token", "eos", "STOP", None, "something_new"]),
        message(content=[{"type": "text", "text": HOLD[:9]}, {"type": "text", "text": HOLD[9:]}]),
        message(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"text": HOLD}]),
        lambda reply: reply["usage"].pop("completion_tokens"),
        lambda reply: reply["usage"].update(prompt_tokens=None),
        lambda reply: reply.pop("usage"),
        lambda reply: reply.pop("model"),
    ],
)
def test_an_answer_in_another_dialect_is_read(desk, server, edit):
    server.script = lambda seen: Act(HOLD, edit=edit)
    (answer,) = desk.ask(desk.requests(1, "local", **PRICED))
    assert (answer.text, answer.stop, answer.model, answer.attempts) == (HOLD, "complete", "tiny", 1)
    assert answer.billed_usd >= server.bill_usd


def test_an_answer_that_the_server_broke_off_is_asked_again(desk, server):
    server.script = lambda seen: Act(HOLD) if seen.number else Act(HOLD[:20], edit=finish("abort"))
    assert [(answer.text, answer.attempts) for answer in desk.ask(desk.requests(1, "local"))] == [(HOLD, 2)]


def test_a_missing_count_is_charged_at_its_worst_case(desk, server):
    server.script = lambda seen: Act(edit=lambda reply: reply.update(usage={"prompt_tokens": 800}))
    (answer,) = desk.ask(desk.requests(1, "local", **PRICED))
    assert (answer.usage, answer.billed_usd) == (Usage(800), pytest.approx((800 * 0.1 + 1200 * 0.5) / 10**6))


def test_thinking_that_only_the_total_counts_is_paid_for(desk, server):
    counts = {"prompt_tokens": 800, "completion_tokens": 50, "total_tokens": 1500}
    server.script = lambda seen: Act(edit=lambda reply: reply.update(usage=counts))
    assert desk.ask(desk.requests(1, "local", **PRICED))[0].usage == Usage(800, output=700)


def test_a_prompt_that_the_server_cut_stops_the_run_and_is_asked_again_after_the_repair(server):
    config = marketsim.load_config(*SHORT, *server.overrides("local"))
    server.script = lambda seen: Act(tokens=Tokens(130, output=60))
    with pytest.raises(marketsim.UnfinishedError, match=r"read 130 tokens .* the prompt was cut; raise the server's"):
        marketsim.simulate(config, 1)
    assert len(server.requests) == 1
    server.script = lambda seen: Act()
    assert not marketsim.simulate(config, 1).decisions["cached_hit"].any()


def test_the_cap_holds_at_a_server_that_knows_only_max_tokens(desk, server):
    server.script = lambda seen: Act(tokens=Tokens(800, output=min(seen.body.get("max_tokens", 5000), 5000)))
    assert desk.ask(desk.requests(1, "local", max_output_tokens=400))[0].usage.output == 400


@pytest.mark.parametrize(
    ("refused", "kept", "words"),
    [
        ("max_tokens", "max_completion_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
        ("max_tokens", "max_completion_tokens", "max_tokens and max_completion_tokens cannot both be set"),
        ("max_completion_tokens", "max_tokens", "max_completion_tokens: Extra inputs are not permitted"),
    ],
)
def test_a_server_that_refuses_one_name_of_the_cap_is_sent_the_other(desk, server, refused, kept, words):
    server.script = lambda seen: Act(status=400, error={"message": words}) if refused in seen.body else Act()
    assert len(desk.ask(desk.requests(5, "local", **PRICED), max_attempts=1)) == 5
    assert [seen.body[kept] for seen in server.requests] == [1200] * 6
    assert desk.spent_usd == server.bill_usd


@pytest.mark.parametrize("name", ["local", "openai", "anthropic"])
def test_an_answer_beyond_the_cap_is_charged_and_stops_further_purchases(desk, server, name):
    server.script = lambda seen: Act(tokens=Tokens(800, output=5000))
    cause = desk.refusal(desk.requests(30, name, max_output_tokens=400, **PRICED))
    assert "wrote 5,000 tokens under provider.max_output_tokens=400" in cause
    assert (len(server.requests), desk.spent_usd, stored(desk)) == (1, server.bill_usd, 0)


@pytest.mark.parametrize(("reasoning", "cure"), [(HOLD, "reasoning_content.*provider.effort=none"), (None, "template")])
def test_empty_content_is_named_and_never_stored(desk, server, reasoning, cure):
    config = marketsim.load_config(*SHORT, *server.overrides("local"))
    server.script = lambda seen: Act(edit=message(content="", reasoning_content=reasoning))
    with pytest.raises(marketsim.UnfinishedError, match=f"content is empty.*{cure}"):
        marketsim.simulate(config, 1)
    assert stored(desk) == 0
    server.script = lambda seen: Act()
    assert marketsim.simulate(config, 1).outcomes["llm_valid_rate"] == 1


def test_one_prompt_that_gets_empty_replies_while_others_are_answered_is_an_invalid_answer(desk, server):
    others_answered = threading.Event()
    server.script = lambda seen: (
        Act("", hold=others_answered if seen.number else None) if seen.user == "Odd." else Act()
    )
    odd, usual = desk.requests(2, "local")
    with desk.gateway([odd]) as answer, ThreadPoolExecutor() as workers:
        asked = workers.submit(answer, [replace(odd, user="Odd.")])
        while not server.requests:
            time.sleep(0.01)
        answer([usual])
        others_answered.set()
        (given,) = asked.result()
    assert (odd.judge(given).cause, given.attempts) == ("malformed", 3)


def test_a_server_that_breaks_half_way_leaves_no_empty_answer(desk, server):
    config = marketsim.load_config(*SHORT, *server.overrides("local"))
    server.script = lambda seen: Act("" if seen.number >= 6 else None)
    with pytest.raises(marketsim.UnfinishedError, match="content is empty"):
        marketsim.simulate(config, 1)
    assert stored(desk) == 6


def test_an_answer_that_a_full_context_cut_off_is_the_servers_fault(desk, server):
    server.script = lambda seen: Act('{"rat', stop="truncated", tokens=Tokens(2040, output=8))
    assert "its context was full; raise the server's context to 4096" in desk.refusal(desk.requests(5, "local"))
    assert (len(server.requests), stored(desk)) == (1, 0)


def test_an_invalid_answer_without_a_finish_reason_is_not_asked_again(desk, server):
    server.script = lambda seen: Act("I would rather not.", edit=finish(None))
    assert [(answer.text, answer.attempts) for answer in desk.ask(desk.requests(1, "local"))] == [
        ("I would rather not.", 1)
    ]


@pytest.mark.parametrize("holder", [lambda reply: reply, lambda reply: reply["choices"][0]])
def test_an_error_after_the_model_began_to_answer_counts_as_possibly_billed(desk, server, holder):
    server.script = lambda seen: Act(edit=lambda reply: holder(reply).update(error={"code": 429, "message": "Slow."}))
    assert "(2 attempts)" in desk.refusal(desk.requests(1, "local", **PRICED), max_attempts=2)
    assert desk.spent_usd >= server.bill_usd > 0


def test_a_cost_that_the_reply_states_is_charged_and_stops_the_buying_if_the_prices_are_too_low(desk, server):
    server.script = lambda seen: Act(edit=lambda reply: reply["usage"].update(cost=0.05))
    assert "one answer cost 0.05 USD" in desk.refusal(desk.requests(30, "local", concurrency=1, **PRICED))
    assert (len(server.requests), desk.spent_usd) == (1, 0.05)


def test_answers_cut_off_while_thinking_are_named_with_the_cure_and_the_way_to_ask_again(desk, server):
    server.script = lambda seen: Act(stop="truncated", edit=message(content=None, reasoning_content="Let me see"))
    cause = desk.refusal(desk.requests(60, "local"))
    assert "while thinking; raise provider.max_output_tokens from 1200, or lower provider.effort" in cause
    assert "llm.replicate=1" in cause


@pytest.mark.parametrize("name", ["local", "openai", "anthropic"])
@pytest.mark.parametrize(
    ("error", "attempts"),
    [
        ({"message": "The model is not loaded."}, 2),
        ("The model is not loaded.", 2),
        ({"message": "The model is not loaded.", "code": 402}, 1),
    ],
)
def test_an_error_that_comes_with_status_200_gives_the_servers_message(desk, server, name, error, attempts):
    server.script = lambda seen: Act(raw=json.dumps({"error": error}).encode())
    assert "The model is not loaded." in desk.refusal(desk.requests(1, name), max_attempts=2)
    assert (len(server.requests), stored(desk)) == (attempts, 0)


def test_a_token_cap_binds_at_a_server_that_reports_no_usage(server):
    server.script = lambda seen: Act(edit=lambda reply: reply.pop("usage"))
    run = marketsim.simulate(marketsim.load_config(*SHORT, *server.overrides("local"), "llm.token_cap=2500"), 1)
    assert len(server.requests) == 4  # Rounds of two calls, each of about 750 tokens.
    assert list(run.decisions["reason"][6:]) == ["budget_halt"] * 18


@pytest.mark.parametrize(("name", "code"), [("openai", "invalid_prompt"), ("local", "content_filter")])
def test_a_prompt_that_is_always_filtered_becomes_a_stored_refusal(desk, server, name, code):
    filtered = Act(status=400, error={"type": "invalid_request_error", "code": code})
    server.script = lambda seen: filtered if seen.number >= 6 and seen.user == server.requests[6].user else Act()
    config = marketsim.load_config(*SHORT, *server.overrides(name))
    bought, replayed = (marketsim.simulate(config, 1).decisions for _ in range(2))
    assert len(server.requests) == 24 + 2
    for decisions in (bought, replayed):
        (refusal,) = decisions[~decisions["valid"]].itertuples()
        assert (refusal.reason, code in refusal.detail, refusal.cost_usd) == ("refused", True, 0)
    assert desk.spent_usd == (server.bill_usd if name == "openai" else 0)


def test_a_filtered_prompt_counts_as_possibly_billed_at_azure():
    text = json.dumps({"error": {"message": "Filtered.", "code": "content_filter"}})
    hosts = ("mine.openai.azure.com", "api.openai.com")
    assert [http_failure(400, text, {}, host=host).unbilled for host in hosts] == [False, True]


@pytest.mark.parametrize(
    ("name", "overloaded"),
    [
        ("anthropic", Act(status=529, error={"type": "overloaded_error"})),
        ("openai", Act(status=503, error={"code": "server_is_overloaded"})),
        ("local", Act(status=503, raw=b'[{"error": {"code": 503, "message": "The model is overloaded."}}]')),
    ],
)
def test_an_overloaded_server_is_throttling(desk, server, name, overloaded):
    server.script = lambda seen: overloaded if seen.number % 2 else Act()
    assert len(desk.ask(desk.requests(24, name, **PRICED), max_attempts=1)) == 24
    assert (desk.spent_usd, read_possibly_billed(desk.workspace.spend)) == (server.bill_usd, 0)


def test_doubtful_attempts_count_against_the_ceiling_and_are_kept_apart(desk, server):
    server.script = lambda seen: Act(status=500 if seen.number == 1 else 200)
    desk.ask(desk.requests(3))
    doubtful = read_possibly_billed(desk.workspace.spend) / PICO
    assert 0 < doubtful == pytest.approx(desk.spent_usd - server.bill_usd)


def test_a_claude_refusal_is_stored_with_its_details_and_survives_an_export(desk, server, tmp_path):
    details = {"type": "refusal", "category": "general_harms", "explanation": "Market manipulation."}
    server.script = lambda seen: Act("", stop="refused", edit=lambda reply: reply.update(stop_details=details))
    (request,) = desk.requests(1, "anthropic")
    desk.ask([request])
    export_entries(desk.workspace.cache, tmp_path / "answers.jsonl")
    import_entries(tmp_path / "elsewhere", tmp_path / "answers.jsonl")
    with closing(ResponseCache(tmp_path / "elsewhere")) as cache:
        (answer,) = map(cache.get, cache)
    assert (request.judge(answer).detail, answer.reasoning) == ("general_harms: Market manipulation.", "Let me see.")


@pytest.mark.parametrize(
    ("name", "act"),
    [
        ("anthropic", lambda seen: Act()),
        ("openai", lambda seen: Act(edit=lambda reply: reply["output"][0].update(summary=[{"text": "Let me see."}]))),
        ("local", lambda seen: Act(edit=message(reasoning="Let me see."))),
        ("local", lambda seen: Act(f"<think>Let me see.</think>{decision(seen)}")),
    ],
)
def test_reasoning_is_in_the_decision_log_also_in_a_replay(desk, server, name, act):
    server.script, config = act, marketsim.load_config(*SHORT, *server.overrides(name))
    for _ in range(2):
        decisions = marketsim.simulate(config, 1).decisions
        assert set(zip(decisions["reasoning"], decisions["valid"], strict=True)) == {("Let me see.", True)}
    assert len(server.requests) == 24


def test_a_slow_servers_queue_holds_up_no_other_server(desk, server):
    hosted_answered = threading.Event()

    def script(seen):
        if seen.api == "responses":
            hosted_answered.set()
        return Act(hold=hosted_answered)

    server.script = script
    requests = desk.requests(10, "local", concurrency=1, timeout_s=20) + desk.requests(1)
    assert {answer.attempts for answer in desk.ask(requests, concurrency=2)} == {1}
