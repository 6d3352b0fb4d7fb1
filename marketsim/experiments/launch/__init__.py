"""Does the work that planning found, on Ray or in this process, and saves it."""

from marketsim.experiments.launch.in_process import gateway_here, run_here
from marketsim.experiments.launch.launcher import launch
from marketsim.experiments.launch.reporting import Observer, Summary

__all__ = ["Observer", "Summary", "gateway_here", "launch", "run_here"]
