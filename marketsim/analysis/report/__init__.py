"""A study's report: one offline page, and the same figures and tables as files for a paper."""

from marketsim.analysis.report.journal import refresh_paper_files, write_figures, write_tables
from marketsim.analysis.report.page import write_report

__all__ = ["refresh_paper_files", "write_figures", "write_report", "write_tables"]
