"""marketsim from Python."""

import operator
from pathlib import Path
from typing import SupportsIndex

from marketsim.config.study import Config
from marketsim.errors import InputError, nearest
from marketsim.experiments.finishing import finish
from marketsim.experiments.in_process import run_here
from marketsim.store.runs import Run
from marketsim.store.studies import Study
from marketsim.store.workspace import Workspace


def load_config(*overrides: str, config_dir: str | Path | None = None) -> Config:
    """Composes and validates a configuration from the overrides that the command line takes."""
    from marketsim.experiments.designs import load_studies

    (config,) = load_studies(overrides, Path(config_dir) if config_dir else None)
    return config


def simulate(config: Config, seed: SupportsIndex, cell: str | None = None) -> Run:
    """One run in this process, without Ray or MLflow. A paid provider passes the same cache and ceiling as a launch.

    `cell` is needed when the configuration has several. Raises UnfinishedError if a call cannot be answered.
    """
    if cell is None and len(config.chosen_cells) == 1:
        (cell,) = config.chosen_cells
    if cell not in config.cells:
        raise InputError(f"cell is {cell!r}, which is not one of {config.study}; {nearest(cell or '', config.cells)}")
    if not 0 <= (number := operator.index(seed)) < 2**63:
        raise InputError(f"seed is {number}; it must be from 0 to 2**63 - 1")
    simulation = run_here(config.cells[cell].config, number, config.gateway, Workspace.find())
    return finish(simulation, with_events=config.output.events, cell=cell)


def load_study(name: str) -> Study:
    """A study's saved results, from the nearest `results/` at or above the working directory."""
    return Study(Workspace.find(), name)
