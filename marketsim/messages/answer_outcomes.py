"""How many of a model's answers were valid, and what they used, in any kind of experiment."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

from marketsim.messages.decision_columns import TOKEN_COLUMNS, USAGE_OUTCOMES
from marketsim.messages.verdict import CAUSES

if TYPE_CHECKING:
    import pandas as pd

_CAUSE_RATES = {f"llm_{cause}_rate": cause for cause in CAUSES if cause != "budget_halt"}
VALIDITY_OUTCOMES = ("llm_valid_rate", *_CAUSE_RATES)


def answer_outcomes(decisions: "pd.DataFrame", asked: Any = slice(None)) -> dict[str, float | None]:
    """`asked` is a mask of the rows for which a provider was asked, by default all."""

    def column(name: str) -> Any:
        return decisions[name].to_numpy()[asked]

    if decisions.empty or not len(valid := column("valid")):
        return {**dict.fromkeys(VALIDITY_OUTCOMES), **dict.fromkeys(USAGE_OUTCOMES, 0)}
    reasons = Counter(column("reason").tolist())
    return {
        "llm_valid_rate": float(valid.mean()),
        **{name: reasons[cause] / len(valid) for name, cause in _CAUSE_RATES.items()},
        "llm_calls": len(valid),
        "llm_cached_hits": int(column("cached_hit").sum()),
        **{f"llm_{name}": int(column(name).sum()) for name in TOKEN_COLUMNS},
        "llm_cost_usd": math.fsum(column("cost_usd").tolist()),
        "llm_billed_usd": math.fsum(column("billed_usd").tolist()),
    }
