"""A model is told every rule that binds it, and never the answer."""

import re
from dataclasses import replace

import numpy as np
import pytest

import marketsim
from marketsim.llm.decision import HOLD
from marketsim.llm.prompt_checks import untold_rules
from marketsim.llm.rules import Wish, fitted
from marketsim.outcomes import run_outcomes
from marketsim.simulation.frames import frames_of
from marketsim.simulation.run import Simulation

from support.market import config_with
from support.orders import rendered

FULL_PACKS = ["default", "personas_mixed", "paraphrase_1", "paraphrase_2", "paraphrase_3", "neutral", "rescaled"]
PACKS = [*FULL_PACKS, "small_model"]


def played(config, decide=lambda request: HOLD, seed=1):
    """The frames of a run, and all of its requests."""
    simulation, asked = Simulation(config, seed), []
    requests = simulation.advance()
    while requests:
        asked += map(rendered, requests)
        requests = simulation.advance([one.free_answer(one.form.write(decide(one))) for one in requests])
    return frames_of(simulation), asked


def text_of(request):
    return f"{request.system}\n{request.user}"


@pytest.mark.parametrize("pack", PACKS)
def test_every_pack_tells_of_halts_borrowing_and_margin_calls_when_they_apply(configured, pack):
    config = configured("baseline=fragile", f"prompt={pack}", market__ticks=80, market__warmup=0)
    frames, requests = played(config)
    leveraged = set(frames.agents.query("replaced_type == 'leveraged'")["slot"])
    text = next(text_of(one) for one in requests if one.draw.slot in leveraged)
    wanted = [
        r"10% away .* (halted|paused) for 5",
        "may borrow",
        "0.140%",
        "below 90%",
        "margin call|are called",
        "is 4",
    ]
    assert [one for one in wanted if not re.search(one, text)] == []
    assert untold_rules(config) == []

    _, requests = played(configured("baseline=ssw", f"prompt={pack}"))
    assert not re.search("halt|paused|borrow|margin|called|leverage", text_of(requests[0]))


def test_a_pack_of_ones_own_that_leaves_out_a_rule_is_noticed(configured):
    config = configured("baseline=fragile", prompt__system="{{ persona }}")
    assert untold_rules(config) == ["halts", "margin calls"]


def test_a_model_is_told_its_latency_its_present_cap_and_of_a_call(configured):
    shock = "shocks=[{kind: margin, tick: 10, size: 1, duration: 50}]"
    changes = {"market__ticks": 60, "market__warmup": 0, "market__credit__grace_ticks": 60}
    frames, requests = played(configured("baseline=fragile", shock, **changes))
    for request in requests:
        slot = frames.agents.iloc[request.draw.slot]
        cap = slot["leverage_cap"] if request.draw.tick < 10 else 1
        assert f"Your leverage cap is {cap:g}." in request.user
        assert ("reach the market after 1 tick." in request.user) == bool(slot["latency"])
        assert ("You have a margin call" in request.user) == (slot["leverage_cap"] > 1 and request.draw.tick > 10)


@pytest.mark.parametrize("pack", PACKS)
@pytest.mark.parametrize("mechanism", ["continuous", "auction"])
def test_one_of_anything_is_singular(configured, pack, mechanism):
    ones = ["llm__every", "llm__max_lots", "market__period_ticks", "market__auction__every_ticks"]
    ones += ["market__halts__window_ticks", "market__halts__duration_ticks", "market__fees__maker_bp"]
    changes = {"market__ticks": 4, "market__warmup": 0, "market__credit__short_sales": True, "llm__latency_ticks": 0}
    config = configured(
        "baseline=fragile", f"prompt={pack}", market__mechanism=mechanism, **changes, **dict.fromkeys(ones, 1)
    )
    texts = "\n".join(map(text_of, played(config)[1]))
    assert re.findall(r"(?i)(?<![\d.])1 (?:ticks|steps|lots|tokens|basis points|to 1\b)|(?:every|per) 1\b", texts) == []


@pytest.mark.parametrize("pack", PACKS)
def test_nothing_in_the_first_prompt_of_a_laboratory_market_gives_the_value_away(configured, pack):
    config = configured("baseline=ssw", f"prompt={pack}", llm__share=1.0)
    for seed in range(10):
        frames, requests = played(config, seed=seed)
        first = requests[0]
        numbers = np.array(re.findall(r"\d+\.\d+", first.user), float) / config.prompt.price_scale
        assert not np.isclose(numbers, frames.agents["initial_wealth"][first.draw.slot]).any()
        assert 0.19 < abs(first.limits[0].mid / 360 - 1) < 0.51
        assert 360 not in numbers
        assert re.search("only an? (opening|starting)", first.user)


def test_a_laboratory_market_opens_as_often_above_its_value_as_below():
    config = config_with("baseline=ssw", "population.activity=0", "market.ticks=20")
    gaps = [(ticks := marketsim.simulate(config, seed).ticks)["mid"][0] / ticks["value"][0] - 1 for seed in range(200)]
    assert np.mean(gaps) == pytest.approx(0, abs=0.05)


def test_the_opening_price_is_apart_from_value_and_sets_the_cash(configured):
    frames, requests = played(configured("market.opening_price=56", "market.warmup=0", "market.ticks=40"))
    lots = frames.agents["initial_lots"][requests[0].draw.slot]
    assert f"cash is {56 * lots:.2f} and your wealth is {112 * lots:.2f}" in requests[0].user
    assert ("Midpoint: 56.00" in requests[0].user, frames.ticks["value"][0]) == (True, 100)


@pytest.mark.parametrize("mechanism", ["auction", "continuous"])
def test_where_all_trade_at_twice_the_value_that_is_the_price_that_is_shown_and_scored(configured, mechanism):
    def at_28(request):
        side = "buy" if (request.draw.slot + request.draw.tick // 5) % 2 else "sell"
        return replace(fitted(request.limits, [Wish(0, side, 1, 28.0)]), forecast=28.0)

    overrides = ["baseline=constant_value", f"market.mechanism={mechanism}", "market.opening_price=14"]
    config = configured(
        *overrides, llm__share=1.0, llm__batches=1, llm__every=5, llm__forecast=True, population__size=8
    )
    frames, requests = played(config, at_28)
    assert set(frames.trades["price"]) == {28}
    assert all("Midpoint: 28.00" in one.user and "Last trade: 28.00" in one.user for one in requests[8:])
    outcomes = run_outcomes(frames, config)
    found = [outcomes[name] for name in ("forecast_error", "bubbles", "tracking_error", "crashes", "volatility_bp")]
    assert found == pytest.approx([0, 1, 1, 0, 0])


@pytest.mark.parametrize("pack", PACKS)
def test_with_one_side_empty_the_prompt_says_that_the_midpoint_is_old_and_gives_the_last_trade(configured, pack):
    config = configured("baseline=ssw", f"prompt={pack}", population__activity=0.3, llm__every=2, llm__batches=1)
    frames, requests = played(config)
    one_sided = (frames.ticks["bid"].isna() | frames.ticks["ask"].isna()).to_numpy()
    later = [one for one in requests if one.draw.tick > frames.trades["tick"].min()]
    assert 0 < sum(one_sided[one.draw.tick - 1] for one in later) < len(later)
    for request in later:
        last = frames.trades[frames.trades["tick"] < request.draw.tick]["price"].iloc[-1] * config.prompt.price_scale
        assert (
            bool(re.search(rf"is old; .*: {last:.2f}$", request.user, re.MULTILINE)) == one_sided[request.draw.tick - 1]
        )


def test_no_batch_has_fresher_public_news_than_another_or_than_classical_traders():
    """Classical traders wake in any tick."""
    config = config_with("population.activity=0", "market.ticks=6000")
    runs = [marketsim.simulate(config, seed).ticks for seed in range(10)]
    errors = np.array([(ticks["value"] / ticks["public_value"] - 1).abs() for ticks in runs])
    by_batch = [errors[:, config.run.decision_ticks(batch)].mean() for batch in range(4)]
    assert by_batch == pytest.approx([errors.mean()] * 4, rel=0.05)
