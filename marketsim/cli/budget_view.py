"""Shows an estimate, and what a design can detect."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from marketsim.cli.output import console, count, print_table, usd
from marketsim.experiments.planning.cost import ASSUMED_LATENCY_S, ASSUMED_OUTPUT_TOKENS, Estimate

if TYPE_CHECKING:
    from marketsim.experiments.planning.design_check import DesignCheck


def show_budget(costs: Estimate, checks: list["DesignCheck"], notices: list[str], as_json: bool) -> None:
    if as_json:
        figures = {key: value for key, value in asdict(costs).items() if key != "deterministic"}
        print(json.dumps({**figures, "design_checks": list(map(asdict, checks)), "notices": notices}))
        return
    show_work(costs)
    for notice in notices:
        console.print(notice)
    if not costs.token_profile:
        console.print(f"There is nothing to pay for. {usd(costs.usd_remaining)} remain under the ceiling.")
    for check in checks:
        console.print(f"\n{verdict(check)}")
        _show_sensitivities(check)
    if costs.deterministic:
        console.print("Each cell is one run without chance, so its differences from its control are exact.")
    elif not checks:
        console.print("The design has no hypotheses, so all of its effects will be exploratory.")


def verdict(check: "DesignCheck") -> str:
    family = f"{check.hypotheses} hypothes{'is' if check.hypotheses == 1 else 'es'}"
    text = (
        f"Design check of {check.study}: with {count(check.seeds, 'seed')} and {family}, "
        f"the smallest possible adjusted p is {check.smallest_adjusted_p:.3g}"
    )
    if check.can_reject:
        return f"{text}."
    remedy = f"{check.fewest_seeds} seeds would do" if check.fewest_seeds else "the family must be smaller"
    return f"{text}, so nothing could be significant at {check.alpha:g}; {remedy}."


def _show_sensitivities(check: "DesignCheck") -> None:
    def shown(value: float | None, form: str = ".3g") -> str:
        return "-" if value is None else format(value, form)

    print_table(
        ["hypothesis", "outcome", "sd", "detectable", "stated effect", "seeds needed", "USD needed"],
        [
            [
                f"{one.hypothesis} (equivalence)" if one.equivalence else one.hypothesis,
                one.outcome,
                *map(shown, (one.sd, one.detectable, one.effect)),
                shown(one.seeds_needed, ",d"),
                shown(one.usd_needed, ",.2f"),
            ]
            for one in check.sensitivities
        ],
        text_columns=2,
    )
    level = f"{check.alpha / check.hypotheses:.3g}"
    console.print(f"The minimum detectable effect is found 80% of the time at the level {level}, Holm's strictest.")
    if check.basis == "optimistic":
        console.print(
            f"These figures are optimistic: the sd is that of free runs, with {check.stand_in} in place "
            "of any model. --pilot STUDY uses a pilot's."
        )
    else:
        console.print(f"The sd is the 80% upper limit of the spread in {check.basis}.")
    for one in check.sensitivities:
        if one.unadjusted_sd:
            console.print(f"{one.hypothesis}: the sd is with free twins. Without them it is {one.unadjusted_sd:.3g}.")
    if check.adjust and check.basis == "optimistic":
        console.print("No saving from free twins is counted: it depends on the model, so only a pilot can show one.")
    if check.pilot_differs_in:
        console.print(f"The pilot differs in {', '.join(check.pilot_differs_in)}, so its spread may not carry over.")
    if any(one.sd is None for one in check.sensitivities):
        console.print("Where there is no sd, the cells did not differ or the outcome was undefined in those runs.")
    if not any(one.effect for one in check.sensitivities):
        console.print("--effect HYPOTHESIS=SIZE says how many seeds, and USD, an effect of that size would need.")


def show_work(costs: Estimate) -> None:
    done = costs.runs - costs.runs_to_do
    names = ", ".join(costs.studies)
    console.print(f"{names}: {count(costs.runs, 'run')}, {done:,} already finished, {costs.runs_to_do:,} to do.")
    if costs.twin_runs:
        console.print(f"Twins: at most {count(costs.twin_runs, 'free run')}, which are made first and call no model.")
    if costs.calls_to_buy:
        console.print(
            f"Calls: {costs.calls:,} in all, {costs.calls_to_buy:,} to buy; "
            f"about {costs.minutes_calling:,.0f} min if one takes {ASSUMED_LATENCY_S} s."
        )
    elif costs.calls:
        console.print(f"Calls: {costs.calls:,} in all, none to buy.")
    if not costs.token_profile:
        return
    basis = (
        "this model's measured tokens"
        if costs.token_profile == "measured"
        else f"an assumed {ASSUMED_OUTPUT_TOKENS} output tokens a call"
    )
    console.print(
        f"Estimate: {usd(costs.usd_expected)} expected, from {basis}; {usd(costs.usd_worst_case)} at worst. "
        f"{usd(costs.usd_remaining)} remain under the ceiling."
    )
    if costs.usd_expected > costs.usd_remaining:
        console.print(
            "That is more than remains: a launch does the seeds that fit. gateway.ceiling_usd raises the ceiling."
        )
