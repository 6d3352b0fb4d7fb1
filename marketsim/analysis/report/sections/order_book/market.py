"""How each cell's market behaved: stylised facts, bubbles and crashes, and the user's own outcomes."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from marketsim.analysis.report.figures import REFERENCE, Figure, Panel, Series
from marketsim.analysis.report.results import Exhibit, Results, Section, evenly
from marketsim.outcomes import fragility, returns
from marketsim.outcomes.series import AssetSeries, Floats

_LIQUIDITY = ("quoted_spread_bp", "effective_spread_bp", "depth5_lots", "impact_bp_per_100", "volume")
_DRAWN = ("volatility_bp", "acf1", "excess_kurtosis", "abs_acf_sum10", "quoted_spread_bp", "tracking_error")
_CELLS, _SEEDS, _LAGS, _QUANTILES = 20, 30, 20, 60


def facts_section(results: Results) -> Section:
    cells = results.finished
    if not cells:
        return Section("Stylised facts", [])
    meaning = (
        "Volatility is the standard deviation of a tick's return, and the autocorrelation is at lag 1. The variance "
        "ratio is over 5 ticks. Clustering sums the autocorrelations of absolute returns at lags 1 to 10. In a "
        "call market, returns run from auction to auction, and volatility is scaled to a tick."
    )
    quality = results.headings([*_LIQUIDITY, "tracking_error"])
    exhibits = [
        results.means_table("stylised_facts", "Returns", cells, results.headings(returns.NAMES), meaning),
        results.means_table("liquidity", "Liquidity and efficiency", cells, quality),
        *_by_seed(results, "stylised_facts", "The facts, seed by seed", _DRAWN),
        *_returns(results, cells[0]),
    ]
    return Section("Stylised facts", exhibits)


def own_outcomes_section(results: Results) -> Section:
    names = results.own_outcomes
    if not (names and results.finished):
        return Section("Your outcomes", [])
    table = results.means_table("own_outcomes", "Means by cell", results.finished, {name: name for name in names})
    return Section("Your outcomes", [table, *_by_seed(results, "own_outcomes", "Seed by seed", names[:9])])


def fragility_section(results: Results) -> Section:
    if not results.finished:
        return Section("Bubbles and crashes", [])
    grid = {
        outcome: f"{kind} ({threshold:.0%})"
        for kind, thresholds in (("bubbles", fragility.BUBBLE_THRESHOLDS), ("crashes", fragility.CRASH_THRESHOLDS))
        for outcome, threshold in sorted(thresholds.items(), key=lambda item: item[1])
    }
    others = {name: name.replace("_", " ") for name in ("halts", "margin_calls", "bankruptcies")}
    meaning = (
        f"In a bubble the price stays above value by the threshold for {fragility.BUBBLE_TICKS} ticks; a lag "
        f"behind bad news is none. In a crash, the price falls by the threshold within {fragility.CRASH_TICKS} ticks. "
        "Falls that the dividend schedule dictates are left out."
    )
    columns = grid | others | results.headings(["max_drawdown"])
    table = results.means_table("fragility", "Episodes per run, by threshold", results.finished, columns, meaning)
    return Section("Bubbles and crashes", [table])


def seed_marks(results: Results, samples: Sequence[tuple[str, str]]) -> list[Series]:
    """For a panel with a row for each cell and outcome: the seeds, and their mean with its interval."""
    values = [results.values(cell, outcome) for cell, outcome in samples]
    marks = [(value, row) for row, seeds in enumerate(values) for value in seeds.iloc[:_SEEDS]]
    mean, low, high = zip(*map(results.interval, values), strict=True)
    label = f"mean, with {results.confidence} interval"
    return [
        Series("points", [x for x, _ in marks], [y for _, y in marks], f"a seed (up to {_SEEDS})", 0, faint=True),
        Series("points", mean, range(len(values)), label, 1, (low, high)),
    ]


def _by_seed(results: Results, name: str, title: str, outcomes: Sequence[str]) -> list[Exhibit]:
    shown, notes = results.sample(results.finished, _CELLS, results.first_to_define(results.finished, outcomes))
    rows, panels = [results.marked(cell) for cell in shown], []
    for outcome in results.defined(shown, outcomes):
        measure, series = results.measure(outcome), seed_marks(results, [(cell, outcome) for cell in shown])
        panels.append(Panel(measure.words, f"{measure.words} ({measure.unit})", "", series, rows))
    return [Figure(name, title, panels, notes, results.warning(shown))] if panels else []


def _returns(results: Results, cell: str) -> list[Exhibit]:
    market, runs = results.config(cell).market, []
    for seed in results.seeds(cell)[: results.affordable_seeds([cell], _SEEDS)]:
        if (ticks := results.frame(cell, seed, "ticks", ["mid", "bid", "ask", "volume", "dividend"])) is not None:
            first_asset = {str(name): column.to_numpy()[:: market.assets] for name, column in ticks.items()}
            series = AssetSeries(first_asset, {}, market.warmup, market).returns_between_prices
            if len(series) > 2 * _LAGS and np.abs(series).std() > 1e-13:
                runs.append(series)
    if not runs:
        return []
    pooled = np.sort(np.concatenate([(one - one.mean()) / one.std() for one in runs]))
    normal = special.ndtri((np.arange(len(pooled)) + 0.5) / len(pooled))
    shown = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], _QUANTILES)))
    ends, lags = normal[evenly(len(normal), 2)], range(1, _LAGS + 1)
    tails = [Series("points", normal[shown], pooled[shown], "returns"), Series("line", ends, ends, "normal", REFERENCE)]
    memory = [
        Series("curve", lags, np.mean([_autocorrelations(one) for one in runs], axis=0), "returns"),
        Series("curve", lags, np.mean([_autocorrelations(np.abs(one)) for one in runs], axis=0), "absolute returns", 1),
    ]
    step = "auctions" if market.mechanism == "auction" else "ticks"
    panels = [
        Panel("tails", "normal quantile (sd)", "quantile of returns (sd)", tails),
        Panel("memory", f"lag ({step})", "autocorrelation", memory, zero=True),
    ]
    notes = [f"They are the first asset's, after the warm-up, and standardised within each run. Seeds: {len(runs)}."]
    return [Figure("returns", f"Returns in {results.marked(cell)}", panels, notes, results.warning([cell]))]


def _autocorrelations(series: Floats) -> list[float]:
    centred = series - series.mean()
    return [float((centred[lag:] * centred[:-lag]).sum() / (centred**2).sum()) for lag in range(1, _LAGS + 1)]
