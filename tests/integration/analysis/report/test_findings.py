import re

import pytest

from marketsim.analysis.inference.effects import effects_table
from marketsim.analysis.report import Results, Section
from marketsim.analysis.report.findings import findings
from marketsim.analysis.report.results import MOCK_WARNING
from marketsim.config.study import Hypothesis

from support.report_page import Page

MINUS = "\N{MINUS SIGN}"
RISE = [1, 2, 3, 4, 5, 6, 7, 8]
NOISE = [1, -2, 3, -4, 5, -6, 7, -3]
TWO_CELLS = {"matched_original": 1, "control": -1}


def said(study, differences, *, margin=None, weights=TWO_CELLS, outcome="volume", plan=None, others=0, planned=True):
    """The findings of a study in which `matched_original` differs from `control` by these amounts, seed by seed."""
    outcomes = study.outcomes.query(f"seed <= {100 + len(differences)} and cell in ('control', 'matched_original')")
    outcomes = outcomes.assign(**{outcome: [0.0] * len(differences) + differences})
    hypothesis = Hypothesis(outcome=outcome, weights=weights, margin=margin)
    hypotheses = {"mine": hypothesis} | {
        f"other_{n}": Hypothesis(outcome="acf1", weights=TWO_CELLS) for n in range(others)
    }
    study.design.settings["hypotheses"] = {name: one.model_dump() for name, one in hypotheses.items()}
    study.plan = study.plan.model_copy(update={"hypotheses": hypotheses if planned else {}, **(plan or {})})
    config = study.config.model_copy(update={"hypotheses": hypotheses})
    study.outcomes, study.effects = outcomes, effects_table(outcomes, config, study.plan)
    return sentences(study)


def sentences(study, *sections):
    return [" ".join(finding).strip() for finding in findings(Results(study), sections)]


def test_the_report_opens_with_the_findings_and_marks_those_of_the_mock(demo):
    parts = Page(demo.path / "report.html").parts
    assert list(parts)[:3] == ["page", "findings", "plan"]
    estimate = -100 * demo.effects.query("hypothesis == 'decisions'")["estimate"].item()
    assert "decisions [mock]: the planned test finds a decrease in tracking error." in parts["findings"]
    assert f"{estimate:.3f} percentage points lower in dose_025 than in matched_original" in parts["findings"]
    assert "Any trader who follows value might show it." in parts["findings"]
    assert MOCK_WARNING in parts["findings"]


def test_a_pilots_estimate_comes_before_the_planned_test_that_has_no_pairs_yet(demo):
    first, second, *_ = said(demo, RISE, plan={"seeds": [501, 502], "pilot_seeds": list(range(101, 109))})
    assert "the pilot's estimate" in first
    assert "There is no estimate" in second


def test_a_confirmed_effect_has_its_size_direction_interval_and_p(demo):
    assert said(demo, RISE)[0] == (
        "mine: the planned test finds an increase in volume. Over 8 paired seeds, the mean was 4.50 lots higher in "
        "matched_original than in control (95% interval 2.33 to 6.67; adjusted p = 0.0078). The contrast measures the "
        "effect of replacement. An effect of replacement includes the classical order flow that left the market."
    )


@pytest.mark.parametrize(
    ("differences", "options", "phrases"),
    [
        ([-one for one in RISE], {}, ["a decrease in volume", "4.50 lots lower", f"{MINUS}6.67 to {MINUS}2.33"]),
        (RISE, {"weights": {"control": 1, "matched_original": -1}}, ["lower in control than in matched_original"]),
        (RISE, {"weights": {"matched_original": -2, "control": 2}}, ["is below 0", f"averaged {MINUS}9.0 lots"]),
        (
            RISE,
            {"weights": {"matched_original": 1}},
            ["is above 0", "Over 8 seeds", "the mean in matched_original was 4.50"],
        ),
        (RISE, {"outcome": "rad"}, ["450 percentage points higher"]),
        (NOISE, {}, ["is inconclusive", "does not show that there is no effect"]),
        ([0] * 8, {}, ["is inconclusive", "(adjusted p = 1.0000)", "too few to show an effect or its absence"]),
        (RISE, {"others": 9}, ["is inconclusive", "With so few pairs", "interval is not adjusted"]),
        (RISE[:4], {"plan": {"seeds": [101, 102, 103, 104]}}, ["is inconclusive", "With so few pairs", "no interval"]),
        ([float("nan")] * 8, {}, ["could not be made", "There is no estimate", "8 of 8 pairs lost"]),
        (NOISE, {"margin": 10}, ["any effect on volume to be smaller than 10 lots", "90% interval"]),
        (NOISE, {"margin": 1}, ["cannot rule out an effect on volume of 1 lots or more", "neither an effect nor"]),
        ([0] * 8, {"margin": 10}, ["cannot rule out", "too few to show an effect or its absence"]),
    ],
)
def test_a_planned_test_says_no_more_than_it_shows(demo, differences, options, phrases):
    finding = said(demo, differences, **options)[0]
    assert [phrase for phrase in phrases if phrase not in finding] == [], finding
    assert not re.search(r"\bnan\b|(?<!not show that there is )no effect", finding)


@pytest.mark.parametrize("margin", [None, 100])
@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"plan": {"seeds": list(range(101, 120))}}, "undecided until the planned seeds are complete"),
        (
            {"plan": {"seeds": [1, 2], "pilot_seeds": list(range(101, 109))}},
            "pilot's estimate for volume decides nothing",
        ),
        ({"plan": {"seeds": [101]}}, "do not change the planned test"),
        ({"planned": False}, "is not that of the frozen plan, and decides nothing"),
        ({"plan": {"superseded": {"mine": ["it was edited"]}}}, "Caution: it was edited."),
    ],
)
def test_no_other_status_finds_anything_however_clear_the_data(demo, options, phrase, margin):
    found = said(demo, RISE, margin=margin, **options)
    (finding,) = [one for one in found if phrase in one]
    assert "lots higher in matched_original" in finding
    assert ("within 100 lots of 0" in finding) == bool(margin)
    assert "finds" not in " ".join(found)


def test_many_hypotheses_are_cut_short_in_the_designs_order(demo):
    found = said(demo, NOISE, others=14)
    assert (found[0][:5], found[12]) == ("mine:", "These are the first 12 of 15 tests. The tables below have all.")


def test_without_hypotheses_the_clearest_contrasts_are_named_as_exploratory(demo):
    demo.effects = demo.effects.query("status == 'exploratory'")
    summary, *leads = sentences(demo)
    assert summary.startswith("The study has no hypothesis, and so confirms nothing [mock].")
    assert f"Of {len(demo.effects)} exploratory contrasts, {(demo.effects['p_adjusted'] <= 0.05).sum()} have" in summary
    assert [lead.split()[0].rstrip(":") for lead in leads] == ["Exploratory"] * 3


def test_exploratory_contrasts_of_few_pairs_show_no_absence(demo):
    summary = said(demo, RISE[:3])[-1]
    assert "none has an adjusted p of at most 0.05. That does not show that there are no effects." in summary
    assert "none could have" in summary


def test_a_study_without_any_contrast_has_the_findings_of_its_sections(demo):
    demo.effects = demo.effects.iloc[:0]
    assert sentences(demo, Section("Growth", [], findings=["Output doubles."])) == ["Output doubles."]
    assert sentences(demo) == ["The study tests no hypothesis and compares no cells. This page describes its runs."]


def test_a_study_without_a_run_has_no_findings(demo):
    demo.outcomes = demo.outcomes.iloc[:0]
    assert sentences(demo) == ["No run has finished, so there are no findings yet."]
