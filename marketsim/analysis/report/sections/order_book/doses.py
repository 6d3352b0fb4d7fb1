"""Outcomes against the share of traders that are replaced."""

from dataclasses import dataclass, field

from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.results import Results, Section, evenly

_MARKETS, _POINTS = 3, 25
_DODGES = (0, 0.02, -0.02, 0.04, -0.04, 0.06)  # Each series moves by this part of the largest share.


@dataclass
class _Market:
    """Cells with the same market, population and shocks. Those of one curve differ only in `llm.share`."""

    classical: str | None = None
    curves: dict[str, list[str]] = field(default_factory=dict)

    @property
    def has_doses(self) -> bool:
        lengths = [len(cells) for cells in self.curves.values()]
        return max(lengths, default=0) > 1 or (len(lengths) == 1 and self.classical is not None)


def doses_section(results: Results) -> Section:
    markets: dict[str, _Market] = {}
    for cell in results.finished:
        settings, labels = results.settings(cell), results.labels(cell)
        market = markets.setdefault(repr([settings[part] for part in ("market", "population", "shocks")]), _Market())
        if labels["llm_policy"] is None:
            market.classical = market.classical or cell
        else:
            model = [settings["provider"], settings["prompt"]] if labels["provider"] else None
            market.curves.setdefault(repr([settings["llm"] | {"share": None}, model]), []).append(cell)
    dosed = [market for market in markets.values() if market.has_doses]
    figures = [_figure(results, market, place) for place, market in enumerate(dosed[:_MARKETS])]
    text = [f"The first {_MARKETS} of {len(dosed):,} markets with doses."] if len(dosed) > _MARKETS else []
    return Section("Dose and response", [figure for figure in figures if figure.panels], text)


def _figure(results: Results, market: _Market, place: int) -> Figure:
    curves = []
    for cells in sorted(market.curves.values(), key=len, reverse=True)[: len(_DODGES)]:
        ordered = sorted(cells, key=lambda cell: results.labels(cell)["llm_share"])
        curves.append([ordered[position] for position in evenly(len(ordered), _POINTS)])
    shown, base, panels = [cell for cells in curves for cell in cells], market.classical, []
    largest = 100 * max(results.labels(cell)["llm_share"] for cell in shown)
    for outcome in results.headline_outcomes([base] if base else shown, 6):
        measure = results.measure(outcome)
        series = [
            _curve(results, cells, base, outcome, style, _DODGES[style] * largest) for style, cells in enumerate(curves)
        ]
        y_label = f"difference ({measure.difference_unit})" if base else f"mean ({measure.unit})"
        panels.append(Panel(measure.words, "traders replaced (%)", y_label, series, zero=bool(base)))
    notes = [
        f"Mean paired differences from {base}, with {results.confidence} intervals. Each is an effect of replacement."
        if base
        else f"Means with {results.confidence} intervals; this market has no cell without replacement to pair with.",
        "Cells that differ only in their share are joined.",
        *(["Each series after the first is moved a little sideways, to keep it visible."] if curves[1:] else []),
    ]
    if len(shown) < (total := sum(map(len, market.curves.values()))):
        notes.append(f"A sample of {len(shown)} of the {total:,} cells.")
    name = f"dose_response_{place + 1}" if place else "dose_response"
    return Figure(name, f"Dose-response curves from {base or shown[0]}", panels, notes, results.warning(shown))


def _curve(results: Results, cells: list[str], base: str | None, outcome: str, style: int, shift: float) -> Series:
    points = [(0.0, 0.0, 0.0, 0.0)] if base and (len(cells) > 1 or not style) else []
    for cell in cells:
        interval = results.effect(cell, base, outcome) if base else results.interval(results.values(cell, outcome))
        points.append((100 * results.labels(cell)["llm_share"] + shift, *interval))
    shares, means, low, high = zip(*points, strict=True)
    label = results.marked(cells[0] if len(cells) == 1 else f"{cells[0]} to {cells[-1]}", cells)
    return Series("curve" if len(points) > 1 else "points", shares, means, label, style, (low, high))
