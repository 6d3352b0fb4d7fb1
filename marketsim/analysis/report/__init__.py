"""A study's report: one offline page, and the same figures and tables as files for a paper."""

from marketsim.analysis.report.page import write_report
from marketsim.analysis.report.paper_files import refresh_paper_files, write_figures, write_tables

__all__ = ["refresh_paper_files", "write_figures", "write_report", "write_tables"]
