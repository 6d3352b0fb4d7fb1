"""A provider that is a function of the user's own."""

import importlib
import subprocess
import sys

import pytest

import marketsim
from marketsim.user_folders import forget_modules

from support.launching import write
from support.servers import Act

HOLD = """'{"action": "hold", "confidence": 1, "rationale": "%s"}'"""
ONE_ROUND = ("market.ticks=40", "market.warmup=30", "llm.batches=1", "llm.share=0.5")  # 50 calls at once.
PROVIDER = (
    "provider=custom",
    "provider._target_=own.answer",
    "provider.model=own",
    "provider.prices={input:1,output:1}",
)


@pytest.fixture
def decisions(tmp_path, desk):
    def run(source, *settings):
        write(tmp_path, "own.py", source.replace("HOLD", HOLD))
        forget_modules()
        return marketsim.simulate(marketsim.load_config(*ONE_ROUND, *PROVIDER, *settings), 7).decisions

    return run


def test_it_may_ask_for_the_draw_and_the_output_cap(decisions):
    source = """
    def answer(system, user, schema, draw, max_output_tokens, word):
        return HOLD % f"{word} {draw.seed} {draw.slot} {draw.tick} {draw.replicate} {max_output_tokens}"
    """
    made = decisions(source, "provider.options={word:hi}", "provider.max_output_tokens=99")
    assert list(made["rationale"]) == [f"hi 7 {row.slot} {row.tick} 0 99" for row in made.itertuples()]


def test_an_option_of_that_name_wins_and_keywords_get_nothing_unasked(decisions):
    source = "def answer(system, user, schema, draw, **more):\n    return HOLD % f'{draw} {len(more)}'\n"
    assert set(decisions(source, "provider.options={draw:mine}")["rationale"]) == {"mine 0"}


def test_fifty_calls_run_at_once_and_none_spends_its_deadline_queueing(decisions, desk):
    source = """
    import threading

    calls, all_here = [], threading.Barrier(49)

    def answer(system, user, schema):
        calls.append(user)
        if len(calls) > 1:  # The first goes alone.
            all_here.wait(30)
        return HOLD % "", 100, 10
    """
    assert set(decisions(source)["attempts"]) == {1}
    assert (len(importlib.import_module("own").calls), desk.spent_usd) == (50, pytest.approx(50 * 110 / 10**6))


def test_a_call_that_hangs_is_abandoned_and_does_not_keep_the_process_alive(tmp_path):
    source = f"""
    import itertools, threading

    numbers = itertools.count()

    def answer(system, user, schema):
        if next(numbers) == 5:
            threading.Event().wait()
        return {HOLD}
    """
    write(tmp_path, "own.py", source)
    config = f"marketsim.load_config(*{(*ONE_ROUND, *PROVIDER, 'provider.timeout_s=3')})"
    program = f"import marketsim; print(marketsim.simulate({config}, 1).decisions.attempts.sum())"
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=300, check=True).stdout == b"51\n"
    )


SDK_CALLS = {
    "openai": "openai.OpenAI(base_url=url + '/v1', api_key='k', max_retries=0).responses.create(model='m', "
    "instructions=system, input=user, max_output_tokens=9, text={'format': {'schema': schema}})",
    "anthropic": "anthropic.Anthropic(base_url=url, api_key='k', max_retries=0).messages.create(model='m', "
    "max_tokens=9, system=[{'text': system}], messages=[{'content': user}], "
    "output_config={'format': {'schema': schema}})",
}


def through_sdk(name):
    return f"import {name}\n\ndef answer(system, user, schema, url):\n    {SDK_CALLS[name]}\n    return HOLD, 100, 10\n"


@pytest.mark.parametrize("name", SDK_CALLS)
def test_an_sdks_rate_limit_error_is_retried_and_costs_nothing(decisions, desk, server, name):
    server.script = lambda seen: Act(status=429, headers={"retry-after-ms": "5"}) if seen.number < 3 else Act()
    settings = (f"provider.options.url={server.url('anthropic')}", "llm.share=0.02", "gateway.max_attempts=1")
    assert decisions(through_sdk(name), *settings)["attempts"].sum() == 5
    assert desk.spent_usd == pytest.approx(2 * 110 / 10**6)


def test_an_sdks_error_about_credit_stops_the_buying(decisions, server):
    server.script = lambda seen: Act(status=429, error={"type": "insufficient_quota"})
    with pytest.raises(marketsim.UnfinishedError, match="billing"):
        decisions(through_sdk("openai"), f"provider.options.url={server.url('anthropic')}")
    assert len(server.requests) == 1


def test_a_paid_function_that_ignores_the_cap_is_stopped(decisions):
    with pytest.raises(marketsim.UnfinishedError, match="pass `max_output_tokens` on to the model"):
        decisions("def answer(*_):\n    return HOLD, 100, 5000\n")


@pytest.mark.parametrize("returned", ["HOLD, np.int64(100), np.int32(10)", "[np.str_(HOLD), 99.5, 10.0]"])
def test_token_counts_may_be_any_numbers(decisions, desk, returned):
    made = decisions(f"import numpy as np\n\ndef answer(*_):\n    return {returned}\n", "llm.share=0.02")
    assert made["valid"].all()
    assert desk.spent_usd == pytest.approx(2 * 110 / 10**6)


def test_a_paid_answer_without_a_text_is_malformed_and_the_run_goes_on(decisions, desk):
    made = decisions("def answer(*_):\n    return None, 100, 10\n", "llm.share=0.02")
    assert list(made["reason"]) == ["malformed"] * 2
    assert desk.spent_usd == pytest.approx(2 * 110 / 10**6)


@pytest.mark.parametrize("returned", ["None", "{'action': 'hold'}", "HOLD, 100", "HOLD, None, None"])
def test_anything_else_is_refused_with_the_form_that_is_wanted(decisions, returned):
    with pytest.raises(marketsim.UnfinishedError, match=r"must return a text, or \(text, input_tokens"):
        decisions(f"def answer(*_):\n    return {returned}\n", "llm.share=0.02")
