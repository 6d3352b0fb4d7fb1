"""Takes a row of a study's effects apart into its seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from marketsim.analysis.inference.adjustment import Luck, is_adjusted, luck_of
from marketsim.analysis.inference.contrasts import SeedTable, main_effects
from marketsim.analysis.inference.hypothesis_status import families
from marketsim.analysis.report import Results
from marketsim.errors import InputError
from marketsim.store.twins import TWINS, read_twins
from marketsim.viewer.selection import Selection


@dataclass(frozen=True)
class SeedEffects:
    row: Any  # Of `effects`.
    weights: Mapping[str, float]
    seeds: pd.DataFrame
    """`seed`, its `difference`, and the estimate `without` it. The seeds that push the estimate furthest come first.

    If twins adjust the row, `difference` is adjusted too, and `unadjusted` is the weighted sum of the cells.
    """
    values: pd.DataFrame  # The outcome, by seed and cell.


def with_addresses(effects: pd.DataFrame) -> pd.DataFrame:
    """Adds `family`, which tells apart the rows of a hypothesis that was tested on several sets of seeds."""
    return effects.assign(family=effects.groupby("hypothesis").cumcount().fillna(0).astype(int))


def seed_effects(results: Results, outcomes: pd.DataFrame, effects: pd.DataFrame, chosen: Selection) -> SeedEffects:
    row, seeds = _row(with_addresses(effects), chosen), sorted(set(outcomes["seed"].tolist()))
    if chosen.hypothesis:
        finished = set(zip(outcomes["cell"].tolist(), outcomes["seed"].tolist(), strict=True))
        everyone = families(results.study.config, results.plan, finished, seeds)
        family = [one for one in everyone if chosen.hypothesis in one.hypotheses][chosen.family]
        weights, seeds = dict(family.hypotheses[chosen.hypothesis].weights), family.seeds
    else:
        weights = _exploratory_weights(results, row)
    table = SeedTable(outcomes, seeds, results.kind)
    contrast = table.contrast(row["outcome"], weights)
    luck = Luck()
    if is_adjusted(row):
        luck = luck_of(row["hypothesis"], contrast, results.plan, read_twins(results.study.path, results.plan))
        if luck.by_seed is None:
            raise InputError(f"{TWINS} of {results.study.name} is not complete; launch the study again")
    differences = luck.taken_from(contrast).differences
    paired = pd.DataFrame(
        {
            "seed": np.array(contrast.seeds, np.int64),
            "difference": differences,
            "without": (differences.sum() - differences) / (len(differences) - 1 or np.nan),
            **({} if luck.by_seed is None else {"unadjusted": contrast.differences}),
        }
    )
    values = pd.DataFrame({cell: table.values(cell, row["outcome"]) for cell in weights}, table.seeds)
    return SeedEffects(row, weights, paired.sort_values("difference", ascending=bool(row["estimate"] < 0)), values)


def _row(effects: pd.DataFrame, chosen: Selection) -> Any:
    names = ("hypothesis", "family") if chosen.hypothesis else ("cell", "versus", "outcome")
    rows = effects if chosen.hypothesis else effects[effects["hypothesis"].isna()]
    for name in names:
        rows = rows[rows[name] == getattr(chosen, name)]
    if rows.empty:
        raise InputError("the study has no such effect; choose one on its page")
    return rows.iloc[0]


def _exploratory_weights(results: Results, row: Any) -> dict[str, float]:
    if row["cell"] not in results.cells:
        return next(weights for level, _, weights in main_effects(results.study.config.cells) if level == row["cell"])
    if row["outcome"] in results.kind.paired_outcomes:  # It is already that of a cell less its control.
        return {row["cell"]: 1.0}
    return {row["cell"]: 1.0, row["versus"]: -1.0}
