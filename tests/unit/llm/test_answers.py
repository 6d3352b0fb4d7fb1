import json

import pytest

from marketsim.llm.answer_form import AnswerForm
from marketsim.llm.order_feasibility import Limits

from support.orders import judge_text

LIMITS = Limits(mid=100, market_price=101, price_step=0.01, fee=0, buying_power=1000, sellable_lots=7, max_lots=50)
BUY = {
    "action": "order", "side": "buy", "order_type": "limit", "quantity": 5, "limit_price": 99.5,
    "confidence": 0.5, "rationale": "cheap",
}  # fmt: skip
TEXT = json.dumps(BUY)


def verdict(text=None, form=None, limits=(LIMITS,), **fields):
    return judge_text(json.dumps(BUY | fields) if text is None else text, "complete", form or AnswerForm(), limits)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"```json\n{json.dumps(BUY, indent=2)}\n```",
        f"Let me think {{about it}}. Here it is: {TEXT} Good luck!",
        f'{{"action": "hold", "confidence": 1, "rationale": "draft"}} On second thoughts: {TEXT}',
        f'{{"decision": {TEXT}}}',
        TEXT.replace("5,", "5.0,", 1),
        TEXT.replace("cheap", "two\nlines, a } and half a pair \\ud83d"),
    ],
)
def test_parsing_is_lenient(text):
    found = verdict(text)
    assert (found.cause, *found.decision.orders[0][1:4]) == (None, "buy", "limit", 5)
    assert found.decision.rationale.encode()


@pytest.mark.parametrize("text", ["", "I buy five.", TEXT[:-10], "[]", '{"a":' * 1200, TEXT.replace('"', "'")])
def test_text_without_a_decision_is_malformed(text):
    assert verdict(text).cause == "malformed"


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"action": "BUY"}, "action"),
        ({"side": "long"}, "side"),
        ({"side": None}, "side"),
        ({"quantity": "5"}, "quantity"),
        ({"quantity": 2.5}, "quantity"),
        ({"quantity": True}, "quantity"),
        ({"quantity": 10**30}, "quantity"),
        ({"limit_price": None}, "limit_price"),
        ({"limit_price": float("nan")}, "limit_price"),
        ({"limit_price": 10**400}, "limit_price"),
        ({"confidence": 75}, "confidence"),
        ({"leverage": 10}, "leverage"),
        ({"asset": 1}, "assets"),
    ],
)
def test_validation_is_strict(fields, named):
    found = verdict(**fields)
    assert found.cause == "malformed"
    assert named in found.detail


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"quantity": 0}, "not from 1 to 50"),
        ({"quantity": -5}, "not from 1 to 50"),
        ({"quantity": 51, "limit_price": 1}, "not from 1 to 50"),
        ({"quantity": 11}, "not enough cash"),
        ({"quantity": 10, "order_type": "market"}, "not enough cash"),
        ({"quantity": 8, "side": "sell"}, "not enough lots"),
        ({"limit_price": 0}, "outside the prices"),
        ({"limit_price": -3}, "outside the prices"),
        ({"limit_price": 1e300, "side": "sell"}, "outside the prices"),
    ],
)
def test_an_order_that_cannot_be_carried_out_is_not_repaired(fields, detail):
    found = verdict(**fields)
    assert (found.cause, found.decision.orders[0].quantity) == ("infeasible", (BUY | fields)["quantity"])
    assert detail in found.detail


def test_an_order_may_take_exactly_all_of_the_cash():
    rescaled, limits = AnswerForm(price_scale=25), (LIMITS._replace(buying_power=42),)
    assert verdict(form=rescaled, limits=limits, quantity=3, limit_price=350).cause is None
    assert verdict(form=rescaled, limits=limits, quantity=3, limit_price=350.25).cause == "infeasible"


def test_a_hold_is_valid_whatever_order_it_describes():
    assert verdict(action="hold", quantity=999).cause is None


@pytest.mark.parametrize("stop", ["refused", "truncated"])
def test_an_answer_that_did_not_end_is_not_read(stop):
    assert judge_text(TEXT, stop, AnswerForm(), (LIMITS,)).cause == stop


def test_with_several_assets_an_order_names_one():
    causes = [verdict(form=AnswerForm(assets=2), limits=(LIMITS,) * 2, asset=n).cause for n in (None, -1, 1, 2)]
    assert causes == ["malformed", "malformed", None, "malformed"]


def test_prices_are_read_back_into_the_markets_units():
    decision = verdict(form=AnswerForm(forecast=True, price_scale=25), limit_price=2500, forecast=2550).decision
    assert (decision.orders[0].limit_price, decision.forecast) == pytest.approx((100, 102))


@pytest.mark.parametrize("forecast", [None, 0, -1, 1e200])
def test_a_forecast_that_is_asked_for_must_be_a_price(forecast):
    assert verdict(form=AnswerForm(forecast=True), forecast=forecast).cause == "malformed"


def test_what_was_not_asked_for_is_dropped():
    decision = verdict(forecast=101, note="mine", post="ours").decision
    assert (decision.forecast, decision.note, decision.post) == (None, None, None)


@pytest.mark.parametrize("final", ['{"action": "hold", "confid', "I would rather hold.", ""])
@pytest.mark.parametrize(
    "thinking",
    [
        "<think>Draft: DRAFT</think>",
        "<think>\nDRAFT\n</think>\n\n<think>Or else DRAFT</think>",
        "Draft: DRAFT</think>",
        "<think>Draft: DRAFT ",
        "<seed:think>DRAFT</seed:think>",
        "<|channel>thought\nDRAFT<channel|>",
        "<thought>DRAFT</thought>",
        "<Thinking>DRAFT</Thinking>",
        "[THINK]DRAFT[/THINK]",
        "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_reasoning_is_never_read_as_the_decision(thinking, final):
    found = verdict(thinking.replace("DRAFT", json.dumps(BUY | {"quantity": 9})) + final)
    assert (found.cause, found.decision) == ("malformed", None)


@pytest.mark.parametrize(
    "final", ['{"action": "hold", "confid', '{"rationale": "On second thou', "{'action': 'hold'}", '{"Action": "hold"}']
)
def test_a_draft_before_a_broken_answer_is_not_the_decision(final):
    assert verdict(f"A draft: {TEXT} My answer: {final}").cause == "malformed"


@pytest.mark.parametrize("before", ["", f"<think>{json.dumps(BUY | {'quantity': 9})}</think>"])
@pytest.mark.parametrize("rationale", ["cheap", "I <think> so", "</think> it is cheap"])
def test_the_answer_after_the_reasoning_is_read_and_a_quoted_tag_is_text(before, rationale):
    found = verdict(before + json.dumps(BUY | {"rationale": rationale}))
    assert (found.cause, found.decision.orders[0].quantity, found.decision.rationale) == (None, 5, rationale)


def test_the_letter_case_of_a_choice_does_not_matter():
    assert (verdict(action="Hold").cause, verdict(action="Hold").decision.action) == (None, "hold")
    order = verdict(action="ORDER", side="Sell", order_type="Market").decision
    assert (order.action, *order.orders[0][1:3]) == ("order", "sell", "market")
