"""Figures are described once, and drawn as SVG for the report or as PDF for a paper."""

from marketsim.analysis.report.figures.shapes import REFERENCE, Figure, Panel, Series

__all__ = ["REFERENCE", "Figure", "Panel", "Series"]
