"""What a run's manifest says about the answers that it was given."""

import math
from typing import Any

import numpy as np
import pandas as pd


def about_answers(decisions: pd.DataFrame | None) -> dict[str, Any]:
    if decisions is None or "model" not in decisions:
        return {"llm_usage": {}, "llm_valid_rate": None, "snapshots": {}}
    codes, models = decisions["model"].array.factorize()
    by_model = {str(model): codes == code for model, code in sorted((model, n) for n, model in enumerate(models))}
    valid, returned = decisions["valid"].to_numpy()[codes >= 0], decisions["returned_model"].array
    return {
        "llm_usage": {model: _usage(decisions, rows) for model, rows in by_model.items()},
        "llm_valid_rate": float(valid.mean()) if len(valid) else None,
        "snapshots": {model: sorted(returned[rows].unique()) for model, rows in by_model.items()},
    }


def _usage(decisions: pd.DataFrame, rows: np.ndarray) -> dict[str, int | float]:
    tokens = [name for name in decisions.columns.tolist() if name.endswith("_tokens")]
    return {
        "calls": int(rows.sum()),
        "cached_hits": int(np.nansum(decisions["cached_hit"].to_numpy()[rows])),
        **{name: int(np.nansum(decisions[name].to_numpy()[rows])) for name in tokens},
        **{name: math.fsum(decisions[name].to_numpy()[rows].tolist()) for name in ("cost_usd", "billed_usd")},
    }
