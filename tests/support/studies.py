"""Configurations and literal outcomes, for tests that launch nothing."""

from pathlib import Path

import pandas as pd

import marketsim
from marketsim.analysis.inference.effects import effects_table
from marketsim.store.frozen_plan import FrozenPlan

from support.launching import write


def load(text, *overrides, name="mine"):
    write(Path.cwd(), f"conf/design/{name}.yaml", text)
    return marketsim.load_config(f"+design={name}", *overrides, config_dir="conf")


def outcomes_of(outcome="volatility_bp", first_seed=101, **by_cell):
    """A value of ... stands for a run that is missing."""
    rows = [
        {"cell": cell, "seed": first_seed + index, outcome: value}
        for cell, values in by_cell.items()
        for index, value in enumerate(values)
        if value is not ...
    ]
    return pd.DataFrame(rows).astype({outcome: "float64"})


def effects_of(outcomes, config, plan=None):
    return effects_table(outcomes, config, plan or FrozenPlan.of(config))
