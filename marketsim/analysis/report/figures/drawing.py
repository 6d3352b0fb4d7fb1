"""Draws a figure with matplotlib, at the width of a journal's page."""

import io
import textwrap
import warnings
from typing import TYPE_CHECKING, Any, Literal

from marketsim.analysis.report.figures.shapes import SHADE, STYLES, Figure, Panel, Series, shortened

if TYPE_CHECKING:
    import matplotlib.figure
    from matplotlib.axes import Axes

# Lengths are in inches. The margins are fixed, because matplotlib's own layout draws each figure three times.
_WIDTH, _PLOT_HEIGHT, _ROW_HEIGHT, _LINE_HEIGHT, _CHARACTER_WIDTH = 6.5, 1.15, 0.135, 0.15, 0.056
_ABOVE, _BELOW, _LEFT, _RIGHT = 0.22, 0.38, 0.56, 0.14
_SETTINGS: Any = {
    "text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42, "svg.fonttype": "none", "font.size": 7,
    "axes.titlesize": 7, "axes.titleweight": "bold",
    "axes.titlelocation": "left", "axes.titley": 1.0, "axes.titlepad": 4, "axes.spines.top": False,
    "axes.spines.right": False, "axes.linewidth": 0.5, "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9), "xtick.major.width": 0.5, "ytick.major.width": 0.5, "xtick.major.size": 2.5,
    "ytick.major.size": 2.5, "xtick.major.pad": 2, "ytick.major.pad": 2, "xtick.labelsize": 6.5, "ytick.labelsize": 6.5,
}  # fmt: skip
# Without dates, the same figure gives the same bytes.
_METADATA: Any = {"pdf": {"CreationDate": None}, "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")), "png": {}}


def drawn(figure: Figure, file_format: Literal["svg", "pdf", "png"]) -> bytes:
    """A page and a paper set the notes as a caption. A PNG file stands alone, so they are drawn into it."""
    import matplotlib.style  # This takes half a second, which a command that draws nothing is spared.

    content = io.BytesIO()
    with matplotlib.style.context(["default", _SETTINGS, {"svg.hashsalt": figure.name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _page(figure, with_notes=file_format == "png").savefig(
            content, format=file_format, dpi=250, metadata=_METADATA[file_format]
        )
    return content.getvalue()


def _page(figure: Figure, *, with_notes: bool) -> "matplotlib.figure.Figure":
    import matplotlib.figure
    from matplotlib.lines import Line2D

    width = _WIDTH if figure.columns > 1 else 0.7 * _WIDTH
    heights = [
        max(_ROW_HEIGHT * len(one.rows) + 0.06 if one.rows else _PLOT_HEIGHT for one in row) for row in figure.grid
    ]
    labels = [shortened(series.label, 60) for series in figure.legend]
    legend_columns = max(int(width / (0.5 + _CHARACTER_WIDTH * max(map(len, labels), default=0))), 1)
    line_chars = int(0.9 * width / _CHARACTER_WIDTH)
    warning = textwrap.wrap(figure.warning or "", line_chars)
    notes = textwrap.wrap(" ".join(figure.notes), line_chars) if with_notes else []
    top = _LINE_HEIGHT * -(-len(labels) // legend_columns) + 0.03
    height = top + sum(_ABOVE + one + _BELOW for one in heights) + _LINE_HEIGHT * len([*notes, *warning])

    page = matplotlib.figure.Figure((width, height))
    names = 0.15 + _CHARACTER_WIDTH * max((len(shortened(row)) for one in figure.panels for row in one.rows), default=0)
    margin = names if figure.shares_rows else 0
    column_width = (width - margin) / figure.columns
    for panels, plot_height in zip(figure.grid, heights, strict=True):
        top += _ABOVE + plot_height
        for column, panel in enumerate(panels):
            axes = page.add_axes((0, 0, 1, 1))
            _draw_series(axes, panel)
            inset = 0.05 if figure.shares_rows else names if panel.rows else _room_for_numbers(axes)
            left, plot_width = margin + column * column_width + inset, max(column_width - inset - _RIGHT, 0.4)
            axes.set_position((left / width, 1 - top / height, plot_width / width, plot_height / height))
            _label(axes, panel, (plot_width, plot_height), inset, names_rows=not (figure.shares_rows and column))
        top += _BELOW
    if labels:
        handles = [Line2D([], [], **_look(series)) for series in figure.legend]
        page.legend(handles, labels, loc="upper left", ncols=legend_columns, frameon=False, borderaxespad=0)
    if notes:
        page.text(0.005, 1 - top / height, "\n".join(notes), va="top")
    if warning:
        page.text(0.005, 0.03 / height, "\n".join(warning), va="bottom", fontweight="bold", color="#8a3b00")
    return page


def _draw_series(axes: "Axes", panel: Panel) -> None:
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
    for start, end in panel.shaded:
        axes.axvspan(start, end, color=SHADE, linewidth=0, zorder=0)
    if panel.zero:
        (axes.axvline if panel.rows else axes.axhline)(0, color="#666666", linewidth=0.5, dashes=(4, 4))


def _room_for_numbers(axes: "Axes") -> float:
    """Chooses the ticks of the vertical axis, and returns the width that they and its label take."""
    axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    numbers = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    return max(0.26 + _CHARACTER_WIDTH * max(map(len, numbers)), _LEFT)


def _label(axes: "Axes", panel: Panel, size: tuple[float, float], inset: float, *, names_rows: bool) -> None:
    (width, height), room = size, int((size[0] + _RIGHT) / _CHARACTER_WIDTH)
    axes.locator_params(axis="x", nbins=5 if width < 2 else 7, steps=[1, 2, 5, 10])
    if panel.rows:
        axes.set_yticks(range(len(panel.rows)), [shortened(name) if names_rows else "" for name in panel.rows])
        axes.set_ylim(len(panel.rows) - 0.4, -0.6)
    axes.grid(axis="y", color="black", alpha=0.08, linewidth=0.5)
    axes.set(
        title=shortened(panel.title, int(0.92 * room)),
        xlabel=shortened(panel.x_label, room + 4),
        ylabel=shortened(panel.y_label),
    )
    axes.xaxis.set_label_coords(0.5, -0.19 / height)
    axes.yaxis.set_label_coords((0.15 - inset) / width, 0.5)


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
