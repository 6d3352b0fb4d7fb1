"""Puts a model through fixed market snapshots, before a study is paid for."""

from marketsim.experiments.probe.asking import estimate_probe, run_probe
from marketsim.experiments.probe.snapshots import CORNERS, GRID
from marketsim.experiments.probe.subjects import load_probed, subjects_of

__all__ = ["CORNERS", "GRID", "estimate_probe", "load_probed", "run_probe", "subjects_of"]
