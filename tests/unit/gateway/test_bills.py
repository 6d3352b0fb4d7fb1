import json

import pytest

from marketsim.config.providers import HOME_URLS
from marketsim.errors import InputError
from marketsim.gateway.call import Call
from marketsim.messages import Usage

from support.servers import LISTED_PRICES, Act, Tokens

HOSTED = ["openai", "anthropic"]


@pytest.mark.parametrize("name", HOSTED)
def test_reasoning_is_billed_once(desk, server, name):
    server.script = lambda seen: Act(tokens=Tokens(860, output=400, reasoning=300))
    (answer,) = desk.ask(desk.requests(1, name, prices={"input": 1, "output": 5}))
    assert answer.usage == Usage(input=860, output=400, reasoning=300)
    assert answer.cost_usd == answer.billed_usd == desk.spent_usd == 0.00286


@pytest.mark.parametrize("name", HOSTED)
def test_fresh_read_written_and_output_tokens_each_have_their_price(desk, server, name):
    server.script = lambda seen: Act(tokens=Tokens(100, 2000, 300, 40, 7))
    prices = {"input": 1, "cached_input": 0.01, "cache_write": 10, "output": 1000}
    (answer,) = desk.ask(desk.requests(1, name, prices=prices))
    assert answer.usage == Usage(100, 2000, 300, 40, 7)
    assert answer.billed_usd == (100 + 20 + 3000 + 40_000) / 10**6


@pytest.mark.parametrize("name", HOSTED)
def test_the_bill_at_listed_prices_is_the_servers(desk, server, name):
    stops = ["complete"] * 4 + ["truncated", "refused"]
    server.script = lambda seen: Act(
        stop=stops[seen.number % 6], tokens=Tokens(90 + seen.number, 600 * (seen.number % 2), seen.number % 3, 401, 300)
    )
    answers = desk.ask(desk.requests(18, name))
    assert sorted(answer.stop for answer in answers) == sorted(stops * 3)
    assert sum(answer.billed_usd for answer in answers) == pytest.approx(server.bill_usd, abs=1e-12)
    assert desk.spent_usd == server.bill_usd


@pytest.mark.parametrize("usage", [None, {"input_tokens": 0, "output_tokens": 0}])
def test_an_answer_without_token_counts_is_charged_its_whole_reservation(desk, server, usage):
    reply = {"status": "completed", "model": "m", "output": [], "usage": usage}
    server.script = lambda seen: Act(raw=json.dumps(reply).encode())
    (answer,) = desk.ask(desk.requests(1))
    assert answer.billed_usd == desk.spent_usd == desk.audit[0]["reserved_usd"] > 0


def test_a_local_model_costs_nothing_even_with_no_ceiling_left(desk, server):
    server.script = lambda seen: Act(tokens=Tokens(100, 700, 0, 40))
    (answer,) = desk.ask(desk.requests(1, "local"), ceiling_usd=0)
    assert (answer.usage, answer.billed_usd, desk.spent_usd) == (Usage(100, 700, 0, 40), 0, 0)


def test_a_model_without_a_price_is_refused(desk):
    with pytest.raises(InputError, match=r"no price is known for provider\.model=unheard-of"):
        desk.provider("openai", model="unheard-of", base_url=HOME_URLS["openai"], prices={})


def test_cache_prices_follow_an_overridden_input_price(desk):
    prices = desk.provider("openai", base_url=HOME_URLS["openai"], prices={"input": 2}).prices
    assert (prices.cached_input, prices.cache_write, prices.output) == (0.2, 2.5, 0.5)


def test_openai_is_asked_for_the_listed_tier_and_to_keep_nothing(desk, server):
    desk.ask(desk.requests(1))
    body = server.requests[0].body
    assert (body["service_tier"], body["store"], body["reasoning"]) == ("default", False, {"effort": "low"})
    assert "temperature" not in body


def test_anthropic_is_sent_no_effort_when_it_is_null_and_takes_a_large_output_cap(desk, server):
    desk.ask(desk.requests(1, "anthropic", effort=None, max_output_tokens=64_000))
    body = server.requests[0].body
    assert (body["max_tokens"], list(body["output_config"])) == (64_000, ["format"])


@pytest.mark.parametrize("name", HOSTED)
def test_prices_are_listed_at_a_providers_own_address(desk, name):
    prices = desk.provider(name, base_url=HOME_URLS[name], prices={}).prices
    assert list(prices.model_dump().values()) == list(map(float, LISTED_PRICES))


@pytest.mark.parametrize("prices", [{}, {"input": 1}, {"output": 1}])
@pytest.mark.parametrize(("name", "more"), [("openai", {}), ("anthropic", {}), ("local", {"key_variable": "MY_KEY"})])
def test_a_host_that_may_bill_is_refused_until_its_prices_are_given(desk, name, more, prices):
    with pytest.raises(InputError, match=r"no price is known .* at http://127.*set provider\.prices\.input and"):
        desk.provider(name, prices=prices, **more)


def test_another_host_gets_no_discount_that_was_not_given(desk):
    assert desk.provider("openai", prices={"input": 2, "output": 3}).prices.cached_input == 2


@pytest.mark.parametrize(("asked", "named", "rate"), [("flex", "flex", 0.5), ("flex", "default", 1), ("flex", None, 1)])
def test_an_answer_is_charged_by_the_tier_that_the_reply_names(desk, server, asked, named, rate):
    server.script = lambda seen: Act(edit=lambda reply: reply.update(service_tier=named))
    (answer,) = desk.ask(desk.requests(1, service_tier=asked))
    assert server.requests[0].body["service_tier"] == asked
    assert answer.billed_usd == desk.spent_usd == pytest.approx(rate * server.bill_usd)


def test_the_flex_tier_has_a_longer_deadline_unless_one_is_set(desk):
    tiers = [("default", None), ("flex", None), ("flex", 30)]
    assert [desk.provider("openai", service_tier=t, timeout_s=s).deadline_s for t, s in tiers] == [120, 900, 30]


@pytest.mark.parametrize("tier", ["priority", "fast"])
def test_a_dearer_tier_than_was_asked_for_is_charged_and_stops_the_buying(desk, server, tier):
    server.script = lambda seen: Act(edit=lambda reply: reply.update(service_tier=tier))
    assert "priority tier" in desk.refusal(desk.requests(30))
    assert (len(server.requests), desk.spent_usd) == (1, pytest.approx(2 * server.bill_usd))


def test_inference_in_the_us_alone_is_charged_a_tenth_more_and_reserved_for(desk, server):
    (request,) = desk.requests(1, "anthropic")
    dearest = Tokens(0, 0, Call(request).size, 1200)
    server.script = lambda seen: Act(tokens=dearest, edit=lambda reply: reply["usage"].update(inference_geo="us"))
    (answer,) = desk.ask([request])
    assert answer.billed_usd == desk.audit[0]["reserved_usd"] == pytest.approx(1.1 * server.bill_usd)
