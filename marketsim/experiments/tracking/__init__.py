"""MLflow as an index of `results/`: one experiment for each study, and one run for each cell and seed."""

from marketsim.experiments.tracking.tracker import Tracker, track

__all__ = ["Tracker", "track"]
