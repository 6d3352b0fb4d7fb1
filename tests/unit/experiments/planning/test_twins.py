import json

import pytest

import marketsim
from marketsim.errors import InputError
from marketsim.experiments.planning import estimate, notices, plan_work
from marketsim.experiments.planning.twin_fitting import Fitting
from marketsim.experiments.planning.twin_runs import TwinRuns, Variant, free_seeds, on_this_machine
from marketsim.store import FrozenPlan, Workspace
from marketsim.store.files import json_bytes, write_whole

from support.launching import SMALL_MARKET, write
from support.studies import load

DESIGN = f"""{SMALL_MARKET}
seeds: 6
adjust: true
twins: {{redraws: 2, free_seeds: 3, fitting_seeds: 20}}
llm: {{share: 0.2}}
cells:
  original: {{llm: {{policy: original}}}}
  model: {{versus: original}}
  mixed: {{llm: {{memory: 2, cohorts: {{one: {{share: 0.5, provider: mock}}, two: {{share: 0.5, provider: mock}}}}}}}}
hypotheses:
  effect: {{outcome: tracking_error, weights: {{model: 0.5, mixed: 0.5, original: -1}}}}
  memory: {{outcome: tracking_error, weights: {{mixed: 1, model: -1}}}}
  wealth: {{outcome: twin_excess_return, weights: {{model: 1}}}}
"""


def work(config):
    return plan_work([config], Workspace.find())


def test_cells_that_differ_only_in_their_models_share_their_twins():
    config = load(DESIGN)
    fitting = Fitting(config, FrozenPlan.of(config))
    assert fitting.reasons == {"memory": "its cells have the same twins", "wealth": "its outcome needs two runs"}
    # Two value rules, `inactive`, the control and three more stand-ins; then three twins with three free seeds each.
    assert estimate(work(config)).twin_runs == 20 * 7 + 6 * (4 + 3 * 3)


def test_the_twins_of_many_seeds_are_counted_without_drawing_their_free_seeds():
    free_seeds.cache_clear()
    planned = work(load(DESIGN, "seeds=300", "twins.free_seeds=1000"))
    assert estimate(planned).twin_runs == 20 * 7 + 300 * (4 + 3 * 1000)
    assert free_seeds.cache_info().misses == 1  # Those of the fitting.


def test_no_two_seeds_share_a_free_seed():
    seeds = [seed for owner in (*range(200), "fitting") for seed in free_seeds(owner, 32)]
    assert len(set(seeds)) == len(seeds)


def test_an_own_outcome_that_needs_a_models_words_is_null_in_a_twin(tmp_path):
    write(tmp_path, "words.py", "def plans(frames, config):\n    return frames.decisions['plan'].count()\n")
    config = load(f"{DESIGN}outcomes: {{plans: {{_target_: words.plans}}}}\n")
    runs = [(Variant("model", "value_rule", outcome), 1) for outcome in ("plans", "trades")]
    plans, trades = TwinRuns(config).measure(runs, on_this_machine).values()
    assert plans is None
    assert trades > 0


def test_a_short_dry_run_makes_no_twins_and_says_so():
    planned = work(load(DESIGN, "seeds=2"))
    assert estimate(planned).twin_runs == 0
    assert any("not made yet" in notice for notice in notices(planned))


def test_without_a_hypothesis_about_a_model_it_says_that_nothing_changes():
    planned = work(load("adjust: true"))
    assert estimate(planned).twin_runs == 0
    assert any("adjust changes nothing" in notice for notice in notices(planned))


def test_a_study_without_results_may_still_switch():
    (study,) = work(load(DESIGN)).studies
    write_whole(study.folder.path / "plan.json", json_bytes(study.frozen_plan()[0].model_dump(mode="json")))
    plan, deviations = work(load(DESIGN, "adjust=false")).studies[0].frozen_plan()
    assert (plan.adjust, deviations) == (False, [])


def test_budget_counts_the_twins_and_credits_no_saving_without_a_pilot(command):
    load(DESIGN)
    found = [
        json.loads(command("budget", "+design=mine", "--config-dir", "conf", "--json", f"adjust={state}"))
        for state in ("true", "false")
    ]
    assert [one["twin_runs"] for one in found] == [218, 0]
    assert found[0]["design_checks"][0]["sensitivities"] == found[1]["design_checks"][0]["sensitivities"]


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["+design=learning_to_forecast"], "forecast has no free twins"),
        (["+design=agi_scenarios"], "macro has no free twins"),
        (["+design=confirmatory_openai", "seeds=5000"], "over the limit"),
    ],
)
def test_what_cannot_be_adjusted_is_refused(overrides, words):
    with pytest.raises(InputError, match=words):
        marketsim.load_config(*overrides, "adjust=true")
