"""A sample of the models' decisions, in their own words."""

from typing import Any

import pandas as pd

from marketsim.analysis.report.figures import REFERENCE, Figure, Panel, Series
from marketsim.analysis.report.results import Results, Section, evenly
from marketsim.analysis.report.sections.order_book.paths import PRICE_AXIS, price_line
from marketsim.analysis.report.tables import Table

_CELLS, _DECISIONS, _RATIONALE_CHARS = 6, 100, 1000
_COLUMNS = [
    "tick", "asset", "slot", "cohort", "valid", "reason", "action", "side", "order_type", "quantity",
    "limit_price", "confidence", "rationale", "mid",
]  # fmt: skip
_HEADINGS = ["cell", "seed", "tick", "asset", "slot", "cohort", "price", "value", "decision", "confidence", "rationale"]


def decisions_section(results: Results) -> Section:
    shown, sampled = results.sample(results.with_models, _CELLS)
    panels, rows = [], []
    for cell in shown:
        seed = results.seeds(cell)[0]
        ticks = results.frame(cell, seed, "ticks", ["tick", "asset", "mid", "value"])
        decisions = results.frame(cell, seed, "decisions", _COLUMNS)
        if ticks is None or decisions is None or decisions.empty:
            continue
        sample = decisions.iloc[evenly(len(decisions), _DECISIONS)]
        sample = sample.merge(ticks[["tick", "asset", "value"]], how="left", on=["tick", "asset"])
        rows += [_row(results.marked(cell), seed, decision) for decision in sample.to_dict("records")]
        panels.append(_panel(results.marked(cell), seed, ticks, sample))
    if not rows:
        return Section("Decisions", [])
    frame = pd.DataFrame(rows, columns=_HEADINGS)
    frame = frame.drop(columns=[name for name in ("asset", "cohort") if frame[name].nunique() < 2])
    notes = [
        f"Up to {_DECISIONS} evenly spaced decisions from each cell's first seed; llm_decisions.parquet has all. The "
        "price is the midpoint that the trader saw. No trader sees value.",
        *sampled,
    ]
    title = "Decisions and their rationales"
    drawn, warning = ["The orders of the table below, in the first asset.", *sampled], results.warning(shown)
    return Section(
        "Decisions",
        [
            Figure("decisions", "Sampled orders on the price path", panels, drawn, warning),
            Table("decisions", title, frame, notes, warning, precise=("price", "value"), searchable=True),
        ],
    )


def _row(cell: str, seed: int, decision: Any) -> list[object]:
    if not decision["valid"]:
        action = f"invalid: {decision['reason']}"
    elif decision["action"] == "order":
        price = f"{decision['limit_price']:g}" if decision["order_type"] == "limit" else "market"
        action = f"{decision['side']} {decision['quantity']:g} at {price}"
    else:
        action = decision["action"]
    rationale = "" if pd.isna(decision["rationale"]) else decision["rationale"]
    if len(rationale) > _RATIONALE_CHARS:
        rationale = rationale[:_RATIONALE_CHARS] + "\N{HORIZONTAL ELLIPSIS}"
    place = [decision[key] for key in ("tick", "asset", "slot", "cohort", "mid", "value")]
    return [cell, str(seed), *place, action, decision["confidence"], rationale]


def _panel(title: str, seed: int, ticks: pd.DataFrame, sample: pd.DataFrame) -> Panel:
    first = ticks[ticks["asset"] == 0]
    series = [price_line(first, "mid", "midpoint", 0), price_line(first, "value", "value", REFERENCE)]
    for side, style in (("buy", 2), ("sell", 3)):
        orders = sample[(sample["action"] == "order") & (sample["side"] == side) & (sample["asset"] == 0)]
        series.append(Series("points", orders["tick"], orders["mid"], side, style))
    return Panel(title, f"tick (seed {seed})", PRICE_AXIS, series)
