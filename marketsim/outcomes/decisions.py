"""What the replaced traders answered, what it cost, and how alike they traded."""

import numpy as np
import pandas as pd

from marketsim.messages import CAUSES, USAGE_OUTCOMES
from marketsim.messages.answer_outcomes import answer_outcomes
from marketsim.outcomes.series import Outcomes, mean

_RATES = ("llm_valid_rate", *(f"llm_{cause}_rate" for cause in CAUSES), "llm_hold_rate")
NAMES = ("herding", *_RATES, *USAGE_OUTCOMES)


def decision_outcomes(decisions: pd.DataFrame, sides: pd.DataFrame) -> Outcomes:
    """`sides` has a row with the side of each decision after the warm-up that took one."""
    outcomes: Outcomes = {**dict.fromkeys(NAMES), **dict.fromkeys(USAGE_OUTCOMES, 0)}
    if decisions.empty:
        return outcomes
    outcomes["herding"] = herding(sides)
    outcomes["llm_budget_halt_rate"] = float(_equals(decisions, "reason", "budget_halt").mean())
    asked = ~decisions["provider"].array.isna()  # A budget halt asked nobody, so it is not an invalid answer.
    if not asked.any():
        return outcomes
    held = decisions["valid"].to_numpy() & _equals(decisions, "action", "hold")
    return {**outcomes, **answer_outcomes(decisions, asked), "llm_hold_rate": float(held[asked].mean())}


def _equals(frame: pd.DataFrame, column: str, text: str) -> np.ndarray:
    return np.asarray(frame[column].array == text, bool)


def herding(orders: pd.DataFrame) -> float | None:
    """The chance that two orders of one batch and asset are on the same side, less that they are on opposite sides.

    It is measured against coin flips and not against the run's share of buys, which would hide a herd that lasts.
    """
    if orders.empty:
        return None
    buys, assets = _equals(orders, "side", "buy"), orders["asset"].to_numpy()
    batch = orders["tick"].to_numpy() * (assets.max() + 1) + assets
    sizes = np.bincount(batch)
    net_buys, n = (2 * np.bincount(batch, buys) - sizes)[sizes >= 2], sizes[sizes >= 2]
    return mean((net_buys**2 - n) / (n * (n - 1)))
