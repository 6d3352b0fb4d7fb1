"""How good a fit is: its moments on seeds that the search never saw, and how far the data settle each parameter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketsim.analysis.series_moments import Z_95, Moment
from marketsim.experiments.fitting.markets import Markets
from marketsim.experiments.fitting.search import MOST_ONE_SIDED, Search, Simulate
from marketsim.outcomes.series import Floats

FRESH_SEEDS = range(101, 201)
"""A study starts with these, so `seeds=100` on the fitted baseline gives the verdict's means again."""
_SLOPE_SEEDS = range(1, 13)
_RANGE_VARIANCE = 1 / 12  # That of a position about which nothing is known.
_PINNED_WIDTH = 0.5  # Of the parameter's range.
_EDGE = 0.02


@dataclass(frozen=True)
class Verdict:
    runs: pd.DataFrame  # A row for each fresh seed.
    moments: pd.DataFrame  # By name: data, low, high, fit, fit_error, inside.
    parameters: pd.DataFrame  # By key: value, low, high, least, most, pinned, at_edge.

    @property
    def missed(self) -> list[str]:
        return list(self.moments.index[~self.moments["inside"]])

    @property
    def loose(self) -> list[str]:
        return list(self.parameters.index[~self.parameters["pinned"]])

    @property
    def stretched(self) -> list[str]:
        """The moments whose interval ends at the data's own value, but for rounding to four digits."""
        data, low, high = (self.moments[column] for column in ("data", "low", "high"))
        at_an_end = np.isclose(data, low, rtol=5e-4, atol=0) | np.isclose(data, high, rtol=5e-4, atol=0)
        return list(self.moments.index[at_an_end & (high - low > 0.05 * data.abs())])  # A narrow one is all ends.

    @property
    def _what_is_pinned(self) -> str:
        pinned = list(self.parameters.index[self.parameters["pinned"]])
        if not self.loose:
            return "The data pin down every parameter."
        if len(self.loose) <= len(pinned):
            loose = ", ".join(self.loose)
        else:
            loose = f"any parameter but {', '.join(pinned)}" if pinned else "any parameter"
        return f"The data do not pin down {loose}. Other values fit as well, so do not report these as estimates."

    @property
    def sentences(self) -> list[str]:
        """What a reader of the fit has to know."""
        means, at_edge = self.runs.mean(), list(self.parameters.index[self.parameters["at_edge"]])
        said = [f"Missed: {', '.join(self.missed)}." if self.missed else "Every moment is inside the data's interval."]
        if self.missed and at_edge:
            said.append(f"The search stopped at the edge of the range of {', '.join(at_edge)}.")
        if self.stretched:
            said.append(
                f"Warning: the data's own {', '.join(self.stretched)} lay outside the bootstrap's interval, which was "
                "stretched to reach it. Such an interval is biased, so compare the fit with the data's value itself."
            )
        said.append(self._what_is_pinned)
        said.append(
            f"The price is {100 * means['tracking_error']:.2g}% from the value on average, and the book has both a "
            f"bid and an ask in {1 - means['one_sided_share']:.1%} of the ticks."
        )
        if means["one_sided_share"] > 2 * MOST_ONE_SIDED:
            said.append("Warning: a book that is one-sided so often makes a poor market to experiment in.")
        if lost := int(self.runs["lost_value"].sum()):
            said.append(f"Warning: in {lost} of {len(self.runs)} runs the price had lost the value by the end.")
        return said


def judged(search: Search, markets: Markets, moments: Sequence[Moment], simulate: Simulate) -> Verdict:
    runs = simulate([(search.best.free, seed) for seed in FRESH_SEEDS]).set_axis(pd.Index(FRESH_SEEDS, name="seed"))
    means, errors = runs.mean(), runs.sem()
    rows = {
        one.name: (one.value, one.low, one.high, means[one.name], errors[one.name], one.covers(means[one.name]))
        for one in moments
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["data", "low", "high", "fit", "fit_error", "inside"])

    # One series from the fitted market may vary more than the bootstrap says. It then tells that much less.
    scatter = np.array([np.fmax(runs[one.name].map(one.gap).std(), 1) for one in moments])
    positions = np.array(search.best.positions)
    slopes = search.gap_slopes(positions, _SLOPE_SEEDS)[: len(moments)] / scatter[:, None]
    return Verdict(runs, table.rename_axis("moment"), _parameters(markets, positions, half_widths(slopes)))


def half_widths(slopes: Floats) -> Floats:
    """Of each position's 95% interval, if the gaps are linear and the other parameters may move within their ranges.

    There are more parameters than moments, so without the ranges every interval would be endless.
    """
    precision = slopes.T @ slopes + np.eye(slopes.shape[1]) / _RANGE_VARIANCE
    widths: Floats = Z_95 * np.sqrt(np.linalg.inv(precision).diagonal())
    return widths


def _parameters(markets: Markets, positions: Floats, halves: Floats) -> pd.DataFrame:
    rows = {
        one.key: {
            "value": one.at(position),
            "low": one.at(max(position - half, 0)),
            "high": one.at(min(position + half, 1)),
            "least": one.at(0),
            "most": one.at(1),
            "pinned": 2 * half <= _PINNED_WIDTH,
            "at_edge": min(position, 1 - position) < _EDGE,
        }
        for one, position, half in zip(markets.parameters, positions.tolist(), halves.tolist(), strict=True)
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("parameter")
