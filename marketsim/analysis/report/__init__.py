"""`report.html`: one file that works offline."""

import html
from pathlib import Path

from marketsim.store.files import write_whole
from marketsim.store.studies import Study


def write_report(study: Study) -> Path:
    path = study.path / "report.html"
    flags = "".join(f"<p>{html.escape(flag)}</p>" for flag in study.flags)
    write_whole(path, f"<!doctype html><meta charset=utf-8>{flags}{study.effects.to_html(index=False)}".encode())
    return path
