"""`report.html`: one file that works offline."""

import base64
import hashlib
import html
import re
from pathlib import Path

import jinja2

from marketsim.analysis.report.figures import Figure, drawn
from marketsim.analysis.report.results import Results
from marketsim.analysis.report.sections import sections
from marketsim.analysis.report.sections.plan import alerts
from marketsim.store.files import write_whole
from marketsim.store.studies import Study

_TEMPLATES = Path(__file__).with_name("templates")
_PIXELS_PER_POINT = 2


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
    """The drawing loses the prologue of a file of its own, and gains its title for a screen reader."""
    attributes, _, content = drawn(figure, "svg").decode().partition("<svg ")[2].partition(">")
    width, height = re.findall(r'"([\d.]+)pt"', attributes)
    content = re.sub(r'<path d="[^"]*', _to_one_decimal, content)  # This halves the size of a price path.
    content = re.sub(r'x="[\d.]+" y="[\d.]+"(?=[^<]*>)', _to_one_decimal, content)
    content = re.sub(r'<g id="[^"]*"', "<g", content)  # Every figure uses the same ids for its groups.
    content = re.sub(r'(<text [^>]*) transform="rotate\(-0 [^"]*"', r"\1", content)  # Level text needs no rotation.
    content = re.sub(r'(<text style="[^"]*)font-family: [^;]*; ', r"\1", content)  # The style sheet names the font.
    content = re.sub(r">\n\s*<", "><", content)
    size = f'viewBox="0 0 {width} {height}" width="{_PIXELS_PER_POINT * float(width):.0f}"'
    return f'<svg role="img" aria-label="{html.escape(figure.title)}" {size}>{content}'


def _to_one_decimal(coordinates: re.Match[str]) -> str:
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.1f}", " ".join(coordinates[0].split()))
