"""A figure is described once, and matplotlib draws it: as SVG for the report, and as PDF or PNG for a file."""

from marketsim.analysis.report.figures.drawing import drawn
from marketsim.analysis.report.figures.shapes import REFERENCE, Figure, Panel, Series

__all__ = ["REFERENCE", "Figure", "Panel", "Series", "drawn"]
