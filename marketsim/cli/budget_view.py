"""Shows an estimate."""

import json
from dataclasses import asdict

from marketsim.cli.output import console, count, usd
from marketsim.experiments.estimate import ASSUMED_LATENCY_S, ASSUMED_OUTPUT_TOKENS, Estimate


def show_budget(costs: Estimate, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(costs)))
        return
    show_work(costs)
    if not costs.token_profile:
        console.print(f"There is nothing to pay for. {usd(costs.usd_remaining)} remain under the ceiling.")


def show_work(costs: Estimate) -> None:
    done = costs.runs - costs.runs_to_do
    console.print(
        f"{', '.join(costs.studies)}: {count(costs.runs, 'run')}, {done:,} already finished, {costs.runs_to_do:,} to do."
    )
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
