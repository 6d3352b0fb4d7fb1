"""Who gained."""

import numpy as np
import pandas as pd

from marketsim.outcomes.series import Floats, Outcomes

TWIN = "twin_excess_return"  # The one outcome that needs a second run, and so is known only later.


def wealth_outcomes(agents: pd.DataFrame) -> Outcomes:
    (policy, names), excess = agents["policy"].array.factorize(), excess_returns(agents)
    by_policy = {
        f"excess_return_{name}": float(excess.compress(policy == code).mean())
        for code, name in enumerate(names.tolist())
    }
    replaced = ~agents["replaced_type"].array.isna()
    return {
        "gini": gini(np.bincount(agents["slot"].to_numpy(), agents["final_wealth"].to_numpy()).astype(np.float64)),
        **dict(sorted(by_policy.items())),
        "excess_return_replaced": float(excess[replaced].mean()) if replaced.any() else None,
    }


def twin_excess_return(agents: pd.DataFrame, control: pd.DataFrame) -> float | None:
    """How much better the replaced slots did than the same slots of the same seed in the control."""
    replaced = agents["replaced_type"].notna().to_numpy()
    if not replaced.any() or not agents[["stratum", "initial_wealth"]].equals(control[["stratum", "initial_wealth"]]):
        return None
    return float((excess_returns(agents) - excess_returns(control))[replaced].mean())


def excess_returns(agents: pd.DataFrame) -> Floats:
    """Each slot's return, less that of holding its endowment in the same run."""
    final, holding, initial = (agents[f"{kind}_wealth"].to_numpy() for kind in ("final", "holding", "initial"))
    excess: Floats = (final - holding) / initial
    return excess


def gini(wealth: Floats) -> float | None:
    ranked = np.sort(np.maximum(wealth, 0))
    if not ranked.any():
        return None
    count = len(ranked)
    return float(((2 * np.arange(count) - count + 1) * ranked).sum() / (count * ranked.sum()))
