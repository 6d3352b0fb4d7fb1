"""What a contrast between cells shows, and which cells are the matched controls of one with a model."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from marketsim.config.llm import CADENCE
from marketsim.config.run import RunConfig
from marketsim.config.study import Cell
from marketsim.hashing import digest

REPLACEMENT = "effect of replacement"
LLM_DECISIONS = "effect of LLM decisions"
BEYOND_VALUE_RULE = "effect of LLMs beyond a value rule"
VALUE_RULE = "effect of a value rule"
_KINDS = {
    ("llm", "original"): LLM_DECISIONS,
    ("llm", "value_rule"): BEYOND_VALUE_RULE,
    ("original", "value_rule"): VALUE_RULE,
}


def contrast_kind(weights: Mapping[str, float], cells: Mapping[str, Cell]) -> str | None:
    """Against classical traders, most of a difference is the order flow that left. A matched control holds that fixed.

    A contrast that also compares markets or shocks has no kind.
    """
    runs = {name: cells[name].config for name in weights if name in cells}
    if len(runs) < len(weights) or not _cancels(weights, runs, _market_of):
        return None
    if len({run.replaced_count for run in runs.values()}) > 1:
        return REPLACEMENT
    policies = tuple(sorted({run.llm.policy for run in runs.values() if run.replaced_count}))
    return next(
        (kind for pair, kind in _KINDS.items() if pair == policies and _cancels(weights, runs, _slots_of)), None
    )


def matched_controls(cells: Mapping[str, Cell]) -> dict[str, dict[str, str]]:
    """For each cell with a model, by policy: its `original` and `value_rule` cells, where the study has them."""
    by_slots: dict[str, dict[str, str]] = defaultdict(dict)
    for name, cell in cells.items():
        if cell.config.replaced_count and cell.config.llm.policy in ("original", "value_rule"):
            by_slots[_slots_of(cell.config)].setdefault(cell.config.llm.policy, name)
    return {name: by_slots[_slots_of(cell.config)] for name, cell in cells.items() if cell.config.calls_model}


def _market_of(run: RunConfig) -> str:
    return digest(run.model_dump(include={"market", "population", "shocks"}))


def _slots_of(run: RunConfig) -> str:
    """The same for runs that differ only in who decides in the replaced slots."""
    return digest([_market_of(run), run.llm.model_dump(include=set(CADENCE) - {"policy"})])


def _cancels(weights: Mapping[str, float], runs: Mapping[str, RunConfig], part: Callable[[RunConfig], str]) -> bool:
    """Whether the weights sum to 0 among the cells that agree in that part."""
    totals: dict[str, float] = defaultdict(float)
    for name, run in runs.items():
        totals[part(run)] += weights[name]
    return all(abs(total) < 1e-9 * max(map(abs, weights.values())) for total in totals.values())
