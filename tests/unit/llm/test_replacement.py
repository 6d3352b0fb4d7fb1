import itertools

import pandas as pd
import pytest

from marketsim.simulation.frames import frames_of
from marketsim.simulation.run import Simulation

from support.orders import mock_answer

SHORT = {"market__ticks": 80, "market__warmup": 20}


def frames(config, seed=5):
    simulation = Simulation(config, seed)
    requests = simulation.advance()
    while requests:
        requests = simulation.advance([mock_answer(request) for request in requests])
    return frames_of(simulation)


@pytest.mark.parametrize("policy", ["inactive", "original", "zero_intelligence", "value_rule"])
def test_a_matched_control_has_the_models_slots_cadence_and_limits(configured, policy):
    model, control = (frames(configured(**SHORT, llm__max_lots=6, llm__policy=one)) for one in ("llm", policy))
    pd.testing.assert_frame_equal(model.decisions[["tick", "slot"]], control.decisions[["tick", "slot"]])
    same = ["slot", "replaced_type", "latency", "initial_wealth"]
    pd.testing.assert_frame_equal(model.agents[same], control.agents[same])
    assert len(control.decisions) == 25 * 3
    assert control.decisions["valid"].all()
    assert control.decisions["quantity"].fillna(0).max() == (0 if policy == "inactive" else 6)

    replaced = control.agents[control.agents["policy"] == policy]
    assert replaced["orders"].sum() == (control.decisions["action"] == "order").sum()


def test_across_shares_a_seed_keeps_its_value_path_and_slots_and_the_replaced_sets_are_nested(configured):
    shares = (0, 0.05, 0.1, 0.25, 0.5)
    runs = [frames(configured("prompt=personas_mixed", **SHORT, llm__share=share)) for share in shares]
    slots = ["stratum", "initial_lots", "initial_wealth", "latency", "signal_error_bp", "leverage_cap"]
    for smaller, larger in itertools.pairwise(runs):
        path = ["value", "public_value", "dividend"]
        pd.testing.assert_frame_equal(smaller.ticks[path], larger.ticks[path])
        pd.testing.assert_frame_equal(smaller.agents[slots], larger.agents[slots])
        kept = larger.agents["replaced_type"].isna()
        assert larger.agents["policy"][kept].equals(runs[0].agents["policy"][kept])
        turns = [set(run.decisions[["slot", "tick", "prompt_id"]].itertuples(index=False)) for run in (smaller, larger)]
        assert turns[0] < turns[1]
    assert [run.agents["replaced_type"].count() for run in runs] == [0, 5, 10, 25, 50]
    assert "market_maker" not in set(runs[-1].agents["replaced_type"])
    assert runs[3].agents["prompt_id"].value_counts().tolist() == [5] * 5


def test_rescaled_prices_change_nothing_for_a_trader_who_reads_them_right(configured):
    plain, rescaled = (frames(configured(**SHORT, prompt__price_scale=scale)) for scale in (1, 25))
    pd.testing.assert_frame_equal(plain.trades, rescaled.trades)


@pytest.mark.parametrize("policy", ["original", "zero_intelligence", "value_rule"])
def test_a_redraw_changes_only_the_replaced_slots_own_draws(configured, policy):
    first, second = (configured(**SHORT, llm__policy=policy, llm__redraw=number) for number in (0, 1))
    assert first.hash != second.hash
    assert "redraw" not in first.result_settings()["llm"]
    one, other = frames(first), frames(second)
    assert not one.decisions.equals(other.decisions)
    pd.testing.assert_frame_equal(one.decisions[["tick", "slot"]], other.decisions[["tick", "slot"]])
    before = one.decisions["tick"].min()
    pd.testing.assert_frame_equal(one.ticks.head(before), other.ticks.head(before))
    pd.testing.assert_series_equal(one.ticks["value"], other.ticks["value"])


def test_a_redraw_does_not_outdate_a_models_runs(configured):
    assert configured(llm__redraw=1).hash == configured().hash
