"""Whatever can be written under a request's own schema is an order that the judge and the exchange both accept."""

import json
import math
from dataclasses import replace

import llguidance
from hypothesis import given, settings
from hypothesis import strategies as st

from marketsim.config.answer_fields import AnswerField
from marketsim.config.market import CASH_PER_STEP
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BUY, SELL, Rules
from marketsim.exchange.venue import Quote
from marketsim.gateway.providers.listed_numbers import with_listed_numbers
from marketsim.llm.answer_form import AnswerForm
from marketsim.llm.constrained_schema import feasible_schema
from marketsim.llm.market_rules import MarketRules
from marketsim.llm.order_feasibility import Limits
from marketsim.llm.own_fields import OwnField
from marketsim.llm.turn import limits_of
from marketsim.traders.intents import limit
from marketsim.traders.observation import Observation, PublicRecord

from support.market import config_with
from support.orders import judge_text

RULES = MarketRules.of(config_with().run)
BYTES = llguidance.LLTokenizer("byte")
FIELDS = tuple(
    OwnField.of(name, AnswerField(description="x", **settings))
    for name, settings in {
        "f": {"horizon": 2},
        "i": {"type": "integer", "minimum": -1, "maximum": 5},
        "s": {"type": "string", "max_chars": 3},
        "c": {"type": "string", "choices": ["a", "B"]},
    }.items()
)
LIMITS = Limits(
    mid=100, market_price=100.1, price_step=0.01, fee=0.0001, buying_power=2000, sellable_lots=7, max_lots=50
)


@st.composite
def situations(draw):
    """A real account at a real exchange, which may be in debt, short, or without cash or lots."""
    assets, step = draw(st.integers(1, 3)), draw(st.sampled_from([0.01, 0.05, 0.25, 1.0, 0.001, 1e-5]))
    prices = draw(st.lists(st.integers(2, 30) | st.integers(2, 10**6), min_size=assets, max_size=assets))
    fee_bp, short_sales = draw(st.sampled_from([0, 1, 0.37, 50, 1000])), draw(st.booleans())
    exchange = Exchange(Rules(CASH_PER_STEP, round(fee_bp * 100), short_sales=short_sales), 1, prices, 0)
    ledger, account = exchange.ledger, exchange.ledger.accounts[0]
    account.leverage_percent = draw(st.sampled_from([100, 150, 300, 1000]))
    for asset, price in enumerate(prices):
        cash_in_lots = draw(st.integers(0, 120) | st.floats(-30 * (account.leverage_percent > 100), 120))
        lots = draw(st.integers(-20 * short_sales, 80))
        ledger.endow(0, round(cash_in_lots * price * CASH_PER_STEP), lots, asset)
    ledger.debtors.clear()  # The order is to meet the account as it is, before the bank has dealt with it.
    max_lots = draw(st.sampled_from([1, 7, 50, 10**6]))
    rules = replace(RULES, taker_fee_bp=fee_bp, max_lots=max_lots, max_orders=draw(st.sampled_from([1, 1, 2])))
    limits, views = [], []
    for asset, price in enumerate(prices):
        quote = Quote(2 * price, price - 1, draw(st.sampled_from([0, price + 1, 2 * price])))
        market = Observation(PublicRecord(asset, step, quote), ledger, account, price * step, 80)
        limits.append(limits_of(market, rules))
        views.append([market.mid * draw(st.floats(0.2, 5)) for _ in range(3)])
    form = AnswerForm(
        assets,
        forecast=draw(st.booleans()),
        note_chars=draw(st.sampled_from([0, 5])),
        post_chars=draw(st.sampled_from([0, 5])),
        price_scale=draw(st.sampled_from([1.0, 25.0, 0.1, 3.7, 1 / 3])),
        rationale_first=draw(st.booleans()),
        rationale_chars=5,
        max_orders=rules.max_orders,
        fields=draw(st.sampled_from([(), FIELDS])),
    )
    return exchange, form, tuple(limits), feasible_schema(form, limits, views)


def answers(schema, root):
    """Draws from the keywords that the schema uses, and favours the ends of each range."""
    if "$ref" in schema:
        return answers(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return st.sampled_from(schema["anyOf"]).flatmap(lambda branch: answers(branch, root))
    if "const" in schema or "enum" in schema:
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    if schema["type"] == "object":
        return st.fixed_dictionaries({name: answers(field, root) for name, field in schema["properties"].items()})
    if schema["type"] == "array":
        return st.lists(answers(schema["items"], root), max_size=schema["maxItems"])
    if schema["type"] in ("null", "string"):
        return st.text(max_size=schema["maxLength"]) if schema["type"] == "string" else st.none()
    low, high, step = schema["minimum"], schema["maximum"], schema.get("multipleOf", 1)
    return st.sampled_from([low, high]) | st.integers(round(low / step), round(high / step)).map(lambda n: n * step)


def matcher(schema):
    grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides={"whitespace_flexible": False})
    return llguidance.LLMatcher(BYTES, grammar, log_level=0)


def assert_feasible(text, exchange, form, limits):
    verdict = judge_text(text, "complete", form, limits)
    assert verdict.cause is None, (verdict, text)
    for decision in (order for order in verdict.decision.orders[:1] if order.order_type == "limit"):
        assert decision.left_out is None, text  # A list's later orders may need what its first one has taken.
        asset, side = decision.asset or 0, BUY if decision.side == "buy" else SELL
        exchange.open_tick(0)
        order = limit(side, decision.quantity, decision.limit_price).to_order(asset, limits[asset].price_step)
        exchange.submit(0, order, 0)
        exchange.close_tick()
        assert [one.lots for one in exchange.ledger.accounts[0].resting] == [decision.quantity], text


@settings(max_examples=400, deadline=None)
@given(situations(), st.booleans(), st.data())
def test_every_answer_that_the_schema_admits_is_feasible(situation, listed, data):
    *market, schema = situation
    schema = with_listed_numbers(schema) if listed else schema
    assert_feasible(json.dumps(data.draw(answers(schema, schema))), *market)


@settings(max_examples=200, deadline=None)
@given(situations(), st.randoms(use_true_random=True))
def test_every_answer_that_llguidance_lets_random_bytes_write_is_feasible(situation, random):
    *market, schema = situation
    grammar, written = matcher(schema), []
    while not grammar.is_stopped():
        written.append(random.choice([token for token, allowed in enumerate(grammar.compute_logit_bias()) if allowed]))
        assert grammar.consume_token(written[-1]), grammar.get_error()
        assert len(written) < 800
    assert not grammar.is_error(), grammar.get_error()
    assert_feasible(BYTES.decode_str(written), *market)


def can_be_written(side, quantity, price, limits=LIMITS, views=(100,)):
    order = f'"side":"{side}","order_type":"{"limit" if price else "market"}","quantity":{quantity}'
    text = f'{{"action":"order",{order},"limit_price":{price or "null"},"confidence":0.85,"rationale":"So."}}'
    grammar = matcher(feasible_schema(AnswerForm(), [limits], [views]))
    return grammar.consume_tokens(list(text.encode())) and grammar.is_accepting()


def test_sensible_orders_are_not_ruled_out():
    assert can_be_written("buy", 19, "100.10")
    assert can_be_written("buy", 19, None)
    assert can_be_written("buy", 4, "250")
    assert can_be_written("sell", 7, "390.01")
    assert can_be_written("sell", 7, "30.5")
    assert can_be_written("buy", 50, "14.00", views=(14,))


def test_orders_beyond_the_account_or_during_a_halt_are_ruled_out():
    assert not can_be_written("buy", 20, "100.10")
    assert not can_be_written("buy", 19, "106")
    assert not can_be_written("buy", 20, None)
    assert not can_be_written("sell", 8, None)
    assert not can_be_written("sell", 1, "100.005")
    assert not can_be_written("sell", 1, None, LIMITS._replace(halted=True))


def test_listed_prices_are_every_step_near_the_midpoint_and_coarser_beyond():
    bounds = {"type": "number", "minimum": 25.0, "maximum": 400.4, "multipleOf": 0.01, "default": 100.0}
    (listed,) = with_listed_numbers({"anyOf": [bounds, bounds]})["$defs"].values()
    prices = listed["enum"]
    assert (prices[0], prices[-1], len(prices) < 700) == (25.0, 400.4, True)
    assert {99.0, 99.01, 100.99, 90.1, 109.9, 26.0, 199.0, 390.0} <= set(prices)
    assert all(math.isclose(price * 100, round(price * 100)) for price in prices)
