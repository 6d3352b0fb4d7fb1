"""A study's report: one offline page, and the same figures and tables as files for a paper."""

from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.page import write_report
from marketsim.analysis.report.paper_files import refresh_paper_files, write_figures, write_tables
from marketsim.analysis.report.results import Results, Section
from marketsim.analysis.report.tables import Table

__all__ = [
    "Figure", "Panel", "Results", "Section", "Series", "Table", "refresh_paper_files", "write_figures", "write_report",
    "write_tables",
]  # fmt: skip
