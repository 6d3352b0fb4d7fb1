"""A figure as SVG. It is written by hand because a launch cannot wait for a plotting library."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from marketsim.analysis.report.figures.shapes import SHADE, STYLES, Axis, Figure, Panel, Series, shortened
from marketsim.outcomes.series import Floats

_WIDTH = 1000
_CHAR = 6.9  # A character's width, at most, on average.
_ROW, _PLOT, _ABOVE, _BELOW = 20, 170, 26, 48
_MARKERS = {
    "o": "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
    "s": "m-3.2-3.2h6.4v6.4h-6.4z",
    "^": "m0-4.4l4.2 7.4h-8.4z",
    "v": "m0 4.4l4.2-7.4h-8.4z",
    "D": "m0-4.4l4.4 4.4-4.4 4.4-4.4-4.4z",
    "<": "m-4.4 0l7.4 4.2v-8.4z",
    ">": "m4.4 0l-7.4 4.2v-8.4z",
}


@dataclass(frozen=True)
class _Scale:
    axis: Axis
    start: float
    end: float

    def __call__(self, values: Floats) -> Floats:
        return self.start + (values - self.axis.low) / (self.axis.high - self.axis.low) * (self.end - self.start)

    def at(self, value: float) -> float:
        return float(self(np.array([min(max(value, min(self.axis[:2])), max(self.axis[:2]))]))[0])


def svg(figure: Figure) -> str:
    width = _WIDTH if figure.columns > 1 else 0.7 * _WIDTH
    parts, top = _legend(figure, width)
    names = 16 + _CHAR * max((len(shortened(name)) for panel in figure.panels for name in panel.rows), default=0)
    margin = names if figure.shares_rows else 0
    column_width = (width - margin) / figure.columns
    for panels in figure.grid:
        height = max(_ROW * len(panel.rows) + 8 if panel.rows else _PLOT for panel in panels)
        for column, panel in enumerate(panels):
            left = margin + column * column_width
            across, up = panel.axes()
            inset = 0 if figure.shares_rows else names if panel.rows else _beside(up) + 16
            x = _Scale(across, left + inset, left + column_width - 24)
            y = _Scale(up, top + _ABOVE + height, top + _ABOVE)
            parts += _panel(panel, x, y, named=not (figure.shares_rows and column))
        top += _ABOVE + height + _BELOW
    if figure.warning:
        parts.append(_text(figure.warning, 4, top + 10, "start", 'font-weight="600" fill="#8a3b00"'))
        top += 18
    return (
        f'<svg viewBox="0 0 {width:.0f} {top:.0f}" width="{width:.0f}" role="img" aria-label="{escape(figure.title)}" '
        f'font-size="12" fill="#222">{"".join(parts)}</svg>'
    )


def _beside(up: Axis) -> float:
    """From a vertical axis to its label."""
    return max(46, 18 + _CHAR * max(map(len, up.ticks.values())))


def _legend(figure: Figure, width: float) -> tuple[list[str], float]:
    parts: list[str] = []
    left, top = 4.0, 12.0
    for series in figure.legend:
        label = shortened(series.label, 60)
        if left + 36 + _CHAR * len(label) > width:
            left, top = 4, top + 20
        if series.kind != "points":
            parts.append(_stroke(f"M{left:.0f} {top}h26", series))
        if series.kind != "line":
            parts.append(_points(np.array([left + 13]), np.array([top]), series))
        parts.append(_text(label, left + 32, top + 4, "start"))
        left += 48 + _CHAR * len(label)
    return parts, top + 14 if parts else 0


def _panel(panel: Panel, x: _Scale, y: _Scale, named: bool) -> Iterator[str]:
    for start, end in panel.shaded:
        yield f'<path d="M{x.at(start):.1f} {y.start}V{y.end}H{x.at(end):.1f}V{y.start}z" fill="{SHADE}"/>'
    grid = "".join(f"M{x.start:.1f} {y.at(tick):.1f}H{x.end:.1f}" for tick in y.axis.ticks)
    marks = "".join(f"M{x.at(tick):.1f} {y.start}v4" for tick in x.axis.ticks)
    yield f'<path d="{grid}" stroke="#000" stroke-opacity=".08"/>'
    yield f'<path d="M{x.start:.1f} {y.end}V{y.start}H{x.end:.1f}{marks}" stroke="#666" fill="none"/>'
    if panel.zero:
        line = f"M{x.at(0):.1f} {y.start}V{y.end}" if panel.rows else f"M{x.start:.1f} {y.at(0):.1f}H{x.end:.1f}"
        yield f'<path d="{line}" stroke="#666" stroke-dasharray="3 3"/>'
    for tick, label in x.axis.ticks.items():
        yield _text(label, x.at(tick), y.start + 17, "middle")
    for tick, label in y.axis.ticks.items() if named else ():
        yield _text(label, x.start - 6, y.at(tick) + 4, "end")
    room = int((x.end - x.start + 24) / _CHAR)
    yield _text(shortened(panel.title, room), x.start, y.end - 8, "start", 'font-weight="600"')
    yield _text(shortened(panel.x_label, room + 6), (x.start + x.end) / 2, y.start + 34, "middle")
    if panel.y_label:
        turned = f'transform="translate({x.start - _beside(y.axis):.0f} {(y.start + y.end) / 2:.0f})rotate(-90)"'
        yield _text(shortened(panel.y_label, 36), 0, 0, "middle", turned)
    for series in panel.series:
        yield from _series(series, x, y, horizontal=bool(panel.rows))


def _series(series: Series, x: _Scale, y: _Scale, horizontal: bool) -> Iterator[str]:
    across, up, low, high = series.arrays()
    across, up, colour = x(across), y(up), STYLES[series.style].colour
    low, high = (x(low), x(high)) if horizontal else (y(low), y(high))
    known = ~np.isnan(across + up + low + high)
    if known.any() and series.kind == "line":
        outline = _path(np.r_[across[known], across[known][::-1]], np.r_[low[known], high[known][::-1]])
        yield f'<path d="{outline}z" fill="{colour}" fill-opacity=".18"/>'
    elif known.any():
        bars = "".join(
            f"M{start:.1f} {b:.1f}H{end:.1f}" if horizontal else f"M{a:.1f} {start:.1f}V{end:.1f}"
            for a, b, start, end in zip(across[known], up[known], low[known], high[known], strict=True)
        )
        yield f'<path d="{bars}" stroke="{colour}" stroke-width="1.8"/>'
    if series.kind != "points":
        yield _stroke(_path(across, up), series)
    if series.kind != "line":
        yield _points(across, up, series)


def _path(across: Floats, up: Floats) -> str:
    """A missing point breaks the line."""
    known = ~np.isnan(across + up)
    joined = np.r_[False, known[:-1]][: len(known)]
    points = zip(across[known].tolist(), up[known].tolist(), joined[known].tolist(), strict=True)
    return "".join(f"{' ' if join else 'M'}{a:.1f} {b:.1f}" for a, b, join in points)


def _stroke(path: str, series: Series) -> str:
    style = STYLES[series.style]
    look = 'stroke-width=".8" stroke-opacity=".35"' if series.faint else 'stroke-width="1.3"'
    dashes = f' stroke-dasharray="{" ".join(f"{1.3 * dash:.1f}" for dash in style.dashes)}"' if style.dashes else ""
    return f'<path d="{path}" fill="none" stroke="{style.colour}" stroke-linejoin="round" {look}{dashes}/>'


def _points(across: Floats, up: Floats, series: Series) -> str:
    style, known = STYLES[series.style], ~np.isnan(across + up)
    shape = "m0-5v10" if series.faint else _MARKERS[style.marker]
    path = "".join(f"M{a:.1f} {b:.1f}{shape}" for a, b in zip(across[known].tolist(), up[known].tolist(), strict=True))
    look = f'stroke="{style.colour}" stroke-opacity=".35"' if series.faint else f'fill="{style.colour}"'
    return f'<path d="{path}" {look}/>'


def _text(text: str, x: float, y: float, anchor: str, look: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {look}>{escape(text)}</text>'
