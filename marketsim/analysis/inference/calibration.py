"""Ranks cells by how well their mean outcomes meet target ranges."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from marketsim.config.study import Target


def ranked_cells(outcomes: pd.DataFrame, targets: Mapping[str, Target]) -> pd.DataFrame:
    """The least distance first, so that two near misses rank above one wide miss.

    The distance sums how far each mean is outside its range, in standard deviations of that outcome over all runs.
    Ties go to the cell with the largest margin to its nearest bound, in the same units.
    """
    names = list(targets)
    means = outcomes.groupby("cell", sort=False)[names].mean()
    low = pd.Series({name: -np.inf if target.low is None else target.low for name, target in targets.items()})
    high = pd.Series({name: np.inf if target.high is None else target.high for name, target in targets.items()})
    spread = outcomes[names].std().fillna(0)
    inside = ((means - low).clip(upper=high - means) / spread.where(spread > 0, 1)).fillna(-np.inf)
    inside = inside.mask((spread == 0) & (inside >= 0), np.inf)  # An outcome that never varies ranks nothing.
    table = pd.DataFrame(
        {
            "missed": (inside < 0).sum(axis=1),
            "distance": (-inside).clip(lower=0).sum(axis=1),
            "margin": inside.min(axis=1).clip(lower=0),
            "seeds": outcomes.groupby("cell").size(),
        }
    ).join(means)
    table = table.sort_values(["distance", "margin"], ascending=[True, False], kind="stable")
    return table.rename_axis("cell").reset_index().set_axis(pd.RangeIndex(1, len(table) + 1, name="rank")).reset_index()
