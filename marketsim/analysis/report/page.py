"""`report.html`: one file that works offline."""

import base64
import hashlib
import html
from pathlib import Path

import jinja2

from marketsim.analysis.report.figures import Figure, drawn
from marketsim.analysis.report.results import Results
from marketsim.analysis.report.sections import sections
from marketsim.analysis.report.sections.plan import alerts
from marketsim.store.files import write_whole
from marketsim.store.studies import Study

_TEMPLATES = Path(__file__).with_name("templates")


def write_report(study: Study, human: Path | None = None) -> Path:
    """`human` is a CSV table of RAD and RD, to set beside a laboratory market's."""
    results, script = Results(study, human), (_TEMPLATES / "search.js").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg"] = _inline_svg
    environment.tests["figure"] = lambda exhibit: isinstance(exhibit, Figure)
    page = environment.get_template("report.html").render(
        study=study,
        runs=len(results.outcomes),
        alerts=alerts(results),
        sections=sections(results),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path = study.path / "report.html"
    write_whole(path, page.encode(errors="replace"))
    return path


def _inline_svg(figure: Figure) -> str:
    """Without the prologue of a file of its own, and with the title for a screen reader."""
    element = drawn(figure, "svg").decode().partition("<svg ")[2]
    return f'<svg role="img" aria-label="{html.escape(figure.title)}" {element}'
