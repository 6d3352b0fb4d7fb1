"""What a figure shows. The sections of a report describe their figures with these classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from marketsim.analysis.inference.statistics import Floats


class Style(NamedTuple):
    colour: str
    marker: str  # This is matplotlib's name for it.
    dashes: tuple[float, ...]


# Okabe and Ito's palette, for colour-blind readers. Markers and dashes differ too, for print in grey.
STYLES = (
    Style("#0072B2", "o", ()),
    Style("#D55E00", "s", (4, 1.2)),
    Style("#009E73", "^", (1.2, 1.2)),
    Style("#CC79A7", "v", (6, 1.5, 1.2, 1.5)),
    Style("#E69F00", "D", (8, 2)),
    Style("#56B4E9", "<", (2.5, 2.5)),
    Style("#222222", ">", ()),
)
REFERENCE = len(STYLES) - 1
SHADE = "#ececec"
_LABEL_CHARS = 40


@dataclass(frozen=True, eq=False)
class Series:
    kind: Literal["line", "points", "curve"]  # A curve is points on a line.
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: int = 0
    interval: tuple[ArrayLike, ArrayLike] | None = None  # It bounds x in a panel with rows, and otherwise y.
    faint: bool = False

    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        """x, y and the two ends of the interval, with NaN for whatever cannot be drawn."""
        absent = np.full(np.shape(self.x), np.nan)
        columns = np.array([self.x, self.y, *(self.interval or (absent, absent))], np.float64)
        x, y, low, high = np.where(np.abs(columns) < 1e300, columns, np.nan)
        return x, y, low, high


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    rows: Sequence[str] = ()  # Names for y = 0, 1 and so on, from the top.
    zero: bool = False  # Whether a line marks no effect.
    shaded: Sequence[tuple[float, float]] = ()  # Stretches of x.


@dataclass(frozen=True, eq=False)
class Figure:
    name: str  # Its file is named so.
    title: str
    panels: Sequence[Panel]
    notes: Sequence[str] = ()
    warning: str | None = None  # Drawn inside the figure, so that no copy of it is without.
    most_columns: int = 4

    @property
    def columns(self) -> int:
        """So that few places of the last row are empty."""
        count = len(self.panels)
        best = 2 if count == 4 else 4 if count in (7, 8) and not self.panels[0].rows else 3
        return min(best, count, self.most_columns)

    @property
    def grid(self) -> list[Sequence[Panel]]:
        return [self.panels[start : start + self.columns] for start in range(0, len(self.panels), self.columns)]

    @property
    def shares_rows(self) -> bool:
        """The rows are then named only beside the first column."""
        return bool(self.panels[0].rows) and all(panel.rows == self.panels[0].rows for panel in self.panels)

    @property
    def legend(self) -> list[Series]:
        return list({one.label: one for panel in self.panels for one in panel.series if one.label}.values())


def shortened(text: str, most: int = _LABEL_CHARS) -> str:
    """Cut in the middle: the names of a factorial's cells differ at both ends."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - most // 2 :]}"
