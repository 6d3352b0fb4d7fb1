import numpy as np
import pytest

from marketsim.analysis.inference.adjustment import UNADJUSTED
from marketsim.analysis.inference.effects import effects_table
from marketsim.store import FrozenPlan
from marketsim.store.adjustment import Adjustment, Term
from marketsim.store.twins import TwinKey, TwinOutcomes

from support.studies import load, outcomes_of

DESIGN = """
seeds: 8
adjust: true
cells:
  control: {}
  original: {llm: {share: 0.1, policy: original}}
  model: {llm: {share: 0.1}, versus: original}
hypotheses:
  effect: {outcome: volatility_bp, weights: {model: 1, original: -1}}
  small: {outcome: volatility_bp, weights: {model: 1, original: -1}, margin: 2}
  free: {outcome: volatility_bp, weights: {original: 1, control: -1}}
"""
LUCK = np.array([9, -7, 4, -8, 6, -5, 7, -4, 3, -6, 5, -2, 8, -9.0])
REST = np.array([1.1, 0.9, 1.2, 0.8, 1.3, 0.7, 1.0, 1.05, 5, 5.1, 5.2, 4.9, 4.8, 5.3])
TWINS = {
    TwinKey("model", "value_rule", "volatility_bp", 101 + place): TwinOutcomes(
        on_seed=[20 + 2 * luck - 1, 20 + 2 * luck + 1], on_free_seeds=[18, 22, None], release=""
    )
    for place, luck in enumerate(LUCK)
}


@pytest.fixture
def config():
    return load(DESIGN)


def planned(config):
    terms = [Term(cell="model", policy="value_rule", coefficient=0.5, typical=20)]
    return FrozenPlan.of(config).with_adjustment(Adjustment.of({"effect": terms, "small": terms}, {}))


def rows(config, model=(LUCK + REST)[:8], plan=None, twins=TWINS):
    outcomes = outcomes_of(control=LUCK[: len(model)], original=[0] * len(model), model=model)
    return effects_table(outcomes, config, plan or planned(config), twins).set_index("hypothesis")


def test_the_tests_and_holm_take_the_adjusted_differences_and_the_plain_result_stands_beside_them(config):
    found, plain = rows(config), rows(config, plan=FrozenPlan.of(load(DESIGN, "adjust=false")))
    effect, small, free = (found.loc[name] for name in ("effect", "small", "free"))
    assert effect["estimate"] == pytest.approx(REST[:8].mean())
    assert 0.7 < effect["ci_low"] < effect["ci_high"] < 1.3
    assert (effect["p"], effect["p_adjusted"], effect["rejected"]) == (1 / 128, 2 / 128, True)
    assert small["rejected"]
    assert not plain["rejected"].any()
    assert np.array_equal(found[[*UNADJUSTED, "unadjusted_p"]], plain[["estimate", "ci_low", "ci_high", "p"]])
    assert found["adjustment"].dropna().to_dict() == {"effect": "twins", "small": "twins"}
    assert free["estimate"] == plain.loc["free", "estimate"]
    assert "adjustment" not in plain


def test_further_seeds_are_adjusted_by_their_own_twins_and_a_missing_run_drops_its_luck(config):
    both = rows(config, LUCK + REST).loc["effect"].set_index("status")["estimate"]
    assert both.to_dict() == pytest.approx({"confirmatory": REST[:8].mean(), "replication": REST[8:].mean()})
    effect = rows(config, [..., *(LUCK + REST)[1:8]]).loc["effect"]
    assert (effect["status"], effect["estimate"]) == ("interim", pytest.approx(REST[1:8].mean()))


@pytest.mark.parametrize(
    ("model", "reason"), [([None, *(LUCK + REST)[1:8]], "null outcomes"), ([0, 0, 0, 0, 0, 0, 1, 2], "too few pairs")]
)
def test_lost_or_equal_pairs_leave_a_hypothesis_unadjusted(config, model, reason):
    effect = rows(config, model).loc["effect"]
    assert reason in effect["adjustment"]
    assert effect["estimate"] == effect["unadjusted_estimate"]


def test_a_hypothesis_without_pairs_is_not_called_adjusted(config):
    assert rows(config, [...] * 8)["adjustment"].isna().all()


def test_nothing_is_confirmed_while_a_twin_is_missing(config):
    found = rows(config, twins=dict(list(TWINS.items())[1:]))
    assert set(found["status"]) == {"interim", "exploratory"}


@pytest.mark.parametrize(
    ("override", "words"), [("adjust=false", "switched off"), ("twins.redraws=9", "twins.redraws from 4 to 9")]
)
def test_a_later_change_is_a_deviation_and_the_planned_analysis_stands(config, override, words):
    plan, changed = planned(config), load(DESIGN, override)
    (deviation,) = plan.noting(changed).deviations
    assert words in deviation.change
    assert rows(changed, plan=plan.noting(changed)).equals(rows(config))


def test_a_plan_without_twins_never_gains_them(config):
    plain = FrozenPlan.of(load(DESIGN, "adjust=false"))
    assert "switched on" in plain.noting(config).deviations[0].change
    older = FrozenPlan.model_validate(plain.model_dump(exclude={"adjust", "twins", "adjustment"}))
    assert older.noting(config) == older
    for plan in (plain, older):
        found = rows(config, plan=plan.noting(config))
        assert "adjustment" not in found
        assert found.loc["effect", "status"] == "confirmatory"


def test_the_coefficients_are_in_the_hash_and_editing_them_costs_the_status(config):
    plan = planned(config)
    assert plan.hash != FrozenPlan.of(config).hash
    edited = FrozenPlan.model_validate_json(plan.model_dump_json().replace('"coefficient":0.5', '"coefficient":0.6'))
    assert "were edited" in edited.noting(config).deviations[0].change
    effect = rows(config, plan=edited).loc["effect"]
    assert (effect["status"], effect["estimate"]) == ("unplanned", effect["unadjusted_estimate"])
