"""What the replaced traders answered, what it cost, and how alike they traded."""

import math

import pandas as pd

from marketsim.llm.validation import CAUSES
from marketsim.outcomes.series import Outcomes

_RATES = ("llm_valid_rate", *(f"llm_{cause}_rate" for cause in CAUSES), "llm_hold_rate")
_TOKENS = ("input_tokens", "cached_input_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
_TOTALS = ("llm_calls", "llm_cached_hits", *(f"llm_{column}" for column in _TOKENS), "llm_cost_usd", "llm_billed_usd")
NAMES = ("herding", *_RATES, *_TOTALS)


def decision_outcomes(decisions: pd.DataFrame, warmup: int) -> Outcomes:
    outcomes: Outcomes = {**dict.fromkeys(NAMES), **dict.fromkeys(_TOTALS, 0)}
    if decisions.empty:
        return outcomes
    outcomes["herding"] = herding(decisions[(decisions["action"] == "order") & (decisions["tick"] >= warmup)])
    answers = decisions[decisions["provider"].notna()]
    if answers.empty:
        return outcomes
    return {
        **outcomes,
        "llm_valid_rate": float(answers["valid"].mean()),
        **{f"llm_{cause}_rate": float((answers["reason"] == cause).mean()) for cause in CAUSES},
        "llm_hold_rate": float((answers["valid"] & (answers["action"] == "hold")).mean()),
        "llm_calls": len(answers),
        "llm_cached_hits": int(answers["cached_hit"].sum()),
        **{f"llm_{column}": int(answers[column].sum()) for column in _TOKENS},
        "llm_cost_usd": math.fsum(answers["cost_usd"]),
        "llm_billed_usd": math.fsum(answers["billed_usd"]),
    }


def herding(orders: pd.DataFrame) -> float | None:
    """The covariance between the sides of two orders in one batch and asset."""
    buys = orders["side"] == "buy"
    batches = buys.groupby([orders["tick"], orders["asset"]]).agg(["sum", "size"])
    batches = batches[batches["size"] >= 2]
    if batches.empty:
        return None
    b, n, p = batches["sum"], batches["size"], buys.mean()
    return float((((b - n * p) ** 2 - n * p * (1 - p)) / (n * (n - 1))).mean())
