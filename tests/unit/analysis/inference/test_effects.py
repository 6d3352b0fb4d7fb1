import numpy as np
import pytest

from marketsim.kind import kind_of
from marketsim.store.frozen_plan import FrozenPlan

from support.studies import effects_of, load, outcomes_of

PAIR = """
seeds: 7
cells:
  control: {}
  treated: {llm: {share: 0.25}}
hypotheses:
  louder: {outcome: volatility_bp, weights: {treated: 1, control: -1}}
"""


def test_a_missing_run_drops_its_pair_and_is_named():
    row = effects_of(outcomes_of(control=[0] * 7, treated=[1, 2, ..., 4, 5, 6, 7]), load(PAIR)).iloc[0]
    assert (row["pairs"], row["missing_seeds"], row["p_smallest"], row["p"]) == (6, "103", 0.03125, 0.03125)
    assert (row["status"], row["rejected"]) == ("interim", False)


def test_a_null_outcome_and_low_validity_are_flagged():
    table = outcomes_of(control=[0] * 7, treated=[1, 2, None, 4, 5, 6, 7])
    table["llm_valid_rate"] = np.where(table["cell"] == "treated", 0.85, np.nan)
    row = effects_of(table, load(PAIR)).iloc[0]
    assert (row["status"], row["pairs"], row["missing_seeds"]) == ("confirmatory", 6, "103")
    assert row["flags"] == "only 85.0% of the answers in treated are valid; 1 of 7 pairs lost to null outcomes"


def test_effects_that_only_add_up_have_no_interaction():
    config = load("""
        seeds: 7
        cells:
          control: {}
          llm: {llm: {share: 0.25}}
          rumour: {shocks: [{kind: rumour, tick: 300, size: 0.1}]}
          both: {llm: {share: 0.25}, shocks: [{kind: rumour, tick: 300, size: 0.1}]}
        hypotheses:
          interaction: {outcome: volatility_bp, weights: {both: 1, rumour: -1, llm: -1, control: 1}}
        """)
    base = np.random.default_rng(1).normal(size=7)
    row = effects_of(outcomes_of(control=base, llm=base + 2, rumour=base + 5, both=base + 7), config).iloc[0]
    assert (row["estimate"], row["p"], row["cell"], row["versus"]) == (0, 1, "both + control", "rumour + llm")


@pytest.mark.slow
def test_adding_seeds_until_p_falls_rejects_no_more_often():
    config, random = load(PAIR, "seeds=30"), np.random.default_rng(2)
    plan, by_us, by_peeking = FrozenPlan.of(config), 0, 0
    for differences in random.normal(size=(200, 14)):
        for seeds in (7, 10, 14):
            effects = effects_of(outcomes_of(control=np.zeros(seeds), treated=differences[:seeds]), config, plan)
            if effects["p"].iloc[-1] <= 0.05:  # The exploratory row, which pools all seeds.
                by_peeking += 1
                break
        by_us += effects["rejected"].any()
    assert by_us <= 0.05 * 200 < by_peeking


def test_further_seeds_are_a_replication():
    effects = effects_of(outcomes_of(control=[0] * 10, treated=[1] * 7 + [-5] * 3), load(PAIR))
    assert effects[["status", "pairs", "estimate", "rejected"]].to_numpy().tolist() == [
        ["confirmatory", 7, 1, True],
        ["replication", 3, -5, False],
        ["exploratory", 10, -0.8, False],
    ]


def test_a_changed_hypothesis_is_a_deviation_and_decides_nothing():
    plan = FrozenPlan.of(load(PAIR))
    edited = load(PAIR.replace("treated: 1, control: -1", "treated: -1, control: 1").replace("seeds: 7", "seeds: 9"))
    noted = plan.noting(edited)
    assert (noted.hash, noted.seeds, noted.noting(edited)) == (plan.hash, list(range(101, 108)), noted)
    assert [deviation.change.split(";")[0] for deviation in noted.deviations] == [
        "The hypothesis louder was changed to volatility_bp of treated -1, control +1",
        "The design's seeds changed from 7 (101 to 107) to 9 (101 to 109).",
    ]
    effects = effects_of(outcomes_of(control=[0] * 7, treated=[1] * 7), edited, noted).set_index("status")
    assert effects.loc[["confirmatory", "unplanned"], ["estimate", "rejected"]].to_numpy().tolist() == [
        [1, True],
        [-1, False],
    ]


def test_seeds_and_only_on_the_command_line_leave_the_plan_alone():
    plans = [FrozenPlan.of(load(PAIR, *overrides)) for overrides in ([], ["seeds=2", "first_seed=9", "only=control"])]
    assert plans[0].hash == plans[1].hash


def test_a_margin_makes_it_a_claim_of_equivalence():
    config = load(PAIR.replace("-1}}", "-1}, margin: 1}"))
    row = effects_of(outcomes_of(control=[0] * 7, treated=[0.1, -0.1] * 3 + [0]), config).iloc[0]
    assert (row["test"], row["rejected"]) == ("equivalence", True)


def test_variants_of_one_seed_count_as_one_pair():
    config = load("""
        defaults: [override /provider: openai]
        llm: {share: 0.25}
        seeds: 2
        factors:
          prompt: [paraphrase_1, paraphrase_2, paraphrase_3]
          provider.temperature: [0.0, 1.0]
        """)
    labels = {(cell.config.prompt.name, cell.config.provider.temperature) for cell in config.cells.values()}
    table = outcomes_of(**{
        name: [10 * cell.config.provider.temperature + seed for seed in (1, 2)] for name, cell in config.cells.items()
    })  # fmt: skip
    effects = effects_of(table, config)
    assert (len(labels), len(table), set(effects["pairs"])) == (6, 12, {2})
    main = effects[effects["kind"] == "main effect"].set_index("cell")["estimate"]
    assert main.to_dict() == pytest.approx(
        {"prompt=prompt_paraphrase_2": 0, "prompt=prompt_paraphrase_3": 0, "provider.temperature=temperature_1": 10}
    )


CONTROLLED = """
cells:
  control: {}
  original: {llm: {share: 0.25, policy: original}}
  rule: {llm: {share: 0.25, policy: value_rule}, versus: original}
  dose: {llm: {share: 0.25}}
  memory: {llm: {share: 0.25, memory: 3}, versus: dose}
  shocked: {llm: {share: 0.25}, shocks: [{kind: rumour, tick: 300, size: 0.1}]}
  faster: {llm: {share: 0.25, every: 10}, versus: original}
"""


def test_a_model_cell_is_set_against_both_matched_controls_and_each_contrast_says_what_it_shows():
    config = load(CONTROLLED)
    effects = effects_of(outcomes_of(**dict.fromkeys(config.cells, (1, 2))), config)
    assert effects.set_index(["cell", "versus"])["kind"].fillna("").to_dict() == {
        ("original", "control"): "effect of replacement",
        ("rule", "original"): "effect of a value rule",
        ("dose", "control"): "effect of replacement",
        ("dose", "original"): "effect of LLM decisions",
        ("dose", "rule"): "effect of LLMs beyond a value rule",
        ("memory", "dose"): "",
        ("memory", "original"): "effect of LLM decisions",
        ("memory", "rule"): "effect of LLMs beyond a value rule",
        ("shocked", "control"): "",
        ("faster", "original"): "",
    }


def test_herding_is_compared_with_the_value_rule_and_flagged_where_there_is_none():
    config = load(CONTROLLED)
    table = outcomes_of("herding", **dict.fromkeys(config.cells, range(6)))
    table["llm_policy"] = table["cell"].map(
        {name: kind_of(cell.config).labels(cell.config)["llm_policy"] for name, cell in config.cells.items()}
    )
    effects = effects_of(table, config).set_index("cell")
    assert (effects["versus"]["dose"], effects["versus"]["memory"].tolist()) == ("rule", ["dose", "rule"])
    assert effects.index[effects["flags"].str.contains("should be compared with value_rule")].tolist() == ["faster"]


def test_a_twins_return_is_not_differenced_twice():
    config = load(
        PAIR.replace("hypotheses:", "  memory: {llm: {share: 0.25, memory: 3}, versus: treated}\nhypotheses:")
    )
    table = outcomes_of("twin_excess_return", control=[None] * 2, treated=[0.004, 0.006], memory=[0, 0])
    effects = effects_of(table, config).query("status == 'exploratory'")
    assert dict(zip(effects["cell"], effects["estimate"], strict=True)) == pytest.approx(
        {"treated": 0.005, "memory": 0}
    )


def test_a_hypothesis_on_edited_cells_decides_nothing():
    plan, edited = FrozenPlan.of(load(PAIR)), load(PAIR.replace("share: 0.25", "share: 0.25, replicate: 1"))
    row = effects_of(outcomes_of(control=[0] * 7, treated=[1] * 7), edited, plan).iloc[0]
    assert (row["status"], row["rejected"]) == ("unplanned", False)
    assert row["flags"] == "the settings of treated are not those of the frozen plan"


def test_a_deviation_says_what_changed_and_a_mock_rehearsal_binds_no_real_study():
    plan = FrozenPlan.of(load(PAIR))
    (deviation,) = plan.noting(load(PAIR.replace("0.25", "0.5"))).deviations
    assert deviation.change == "The settings of the cell treated changed: llm.share from 0.25 to 0.5."
    paid = load(PAIR + "provider: openai")
    assert (plan.was_a_rehearsal_for(paid), FrozenPlan.of(paid).was_a_rehearsal_for(paid)) == (True, False)
