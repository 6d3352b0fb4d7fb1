"""A figure as a vector PDF of a journal page's width, with its fonts embedded."""

import io
import warnings
from typing import Any

import matplotlib.figure
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from marketsim.analysis.report.figures.shapes import SHADE, STYLES, Figure, Panel, Series, shortened

_WIDTH_IN = 6.5
_SETTINGS: Any = {
    "text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42, "font.size": 7, "axes.titlesize": 7,
    "axes.titleweight": "bold", "axes.titlelocation": "left", "axes.spines.top": False, "axes.spines.right": False,
    "axes.linewidth": 0.5, "xtick.major.width": 0.5, "ytick.major.width": 0.5, "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
}  # fmt: skip


def pdf(figure: Figure) -> bytes:
    heights = [max(0.125 * len(panel.rows) + 0.08 if panel.rows else 1.15 for panel in row) for row in figure.grid]
    legend_columns = 4 if all(len(series.label) < 24 for series in figure.legend) else 2
    extras = 0.1 + 0.16 * -(-len(figure.legend) // legend_columns) + 0.2 * bool(figure.warning)
    size = (_WIDTH_IN if figure.columns > 1 else 0.7 * _WIDTH_IN, sum(heights) + 0.6 * len(heights) + extras)
    content = io.BytesIO()
    with rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        page = matplotlib.figure.Figure(size, layout="constrained")
        grid = page.add_gridspec(len(heights), figure.columns, height_ratios=heights)
        for place, panel in enumerate(figure.panels):
            row, column = divmod(place, figure.columns)
            axes = page.add_subplot(grid[row, column])
            _panel(axes, panel, title_chars=96 // max(figure.columns, 2))
            axes.tick_params(labelleft=not (figure.shares_rows and column))
        if figure.legend:
            handles = [Line2D([], [], **_look(series)) for series in figure.legend]
            labels = [shortened(series.label, 60) for series in figure.legend]
            page.legend(handles, labels, loc="outside upper center", ncols=legend_columns, frameon=False)
        if figure.warning:
            page.supxlabel(figure.warning, fontsize=7, fontweight="bold")
        page.savefig(content, format="pdf", metadata={"Title": figure.title, "CreationDate": None})
    return content.getvalue()


def _panel(axes: Axes, panel: Panel, title_chars: int) -> None:
    across, up = panel.axes()
    for start, end in panel.shaded:
        axes.axvspan(start, end, color=SHADE, linewidth=0, zorder=0)
    if panel.zero:
        (axes.axvline if panel.rows else axes.axhline)(0, color="#666666", linewidth=0.5, dashes=(4, 4))
    for series in panel.series:
        x, y, low, high = series.arrays()
        colour = STYLES[series.style].colour
        if series.interval and series.kind == "line":
            axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
        elif series.interval and panel.rows:
            axes.hlines(y, low, high, colors=colour, linewidth=1)
        elif series.interval:
            axes.vlines(x, low, high, colors=colour, linewidth=1)
        axes.plot(x, y, **_look(series))
    axes.set_xticks(list(across.ticks), list(across.ticks.values()))
    axes.set_yticks(list(up.ticks), list(up.ticks.values()))
    axes.grid(axis="y", color="black", alpha=0.08, linewidth=0.5)
    axes.set(xlim=across[:2], ylim=up[:2], title=shortened(panel.title, title_chars))
    axes.set(xlabel=shortened(panel.x_label), ylabel=shortened(panel.y_label))


def _look(series: Series) -> dict[str, Any]:
    style = STYLES[series.style]
    return {
        "color": style.colour,
        "alpha": 0.35 if series.faint else 1,
        "linewidth": 0.5 if series.faint else 0.8,
        "linestyle": "none" if series.kind == "points" else (0, style.dashes) if style.dashes else "solid",
        "marker": "none" if series.kind == "line" else "|" if series.faint else style.marker,
        "markersize": 5 if series.faint else 3,
        "markeredgewidth": 0.5,
    }
