"""The stylised facts of a file of market data, by the code that measures a run, and beside a study's cells."""

import hashlib
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marketsim.analysis.report.figures import Figure, Panel, Series, drawn
from marketsim.analysis.report.results import MOCK_MARK, MOCK_WARNING
from marketsim.config.providers import names_mock
from marketsim.config.run import as_order_book
from marketsim.data.lobster import Pair
from marketsim.data.lobster_reader import DEPTH_LEVELS, SILENCE_S, sample_book
from marketsim.data.prices import position, read_prices
from marketsim.data.source import command_line_option
from marketsim.errors import InputError
from marketsim.outcomes.fragility import drawdowns
from marketsim.outcomes.liquidity import liquidity_outcomes
from marketsim.outcomes.returns import return_outcomes
from marketsim.outcomes.series import AssetSeries, Floats, Outcomes
from marketsim.store.files import write_whole
from marketsim.store.studies import Study

DEFAULT_INTERVAL_S = 10.0
AXES = {
    "volatility_bp": "sd of a return (bp)",
    "acf1": "autocorrelation at lag 1",
    "vr5": "variance ratio over 5 returns",
    "excess_kurtosis": "excess kurtosis (normal = 0)",
    "abs_acf_sum10": "sum over lags 1 to 10",
    "max_drawdown": "fall from the peak (fraction)",
    "quoted_spread_bp": "quoted spread (bp)",
    "effective_spread_bp": "effective spread (bp)",
    "depth5_lots": "five levels (lots or shares)",
}
_MAX_FIGURE_CELLS = 200


@dataclass(frozen=True)
class FileFacts:
    path: Path
    outcomes: Outcomes
    step: str  # What one return spans.
    reading: str  # What was taken from the file, in words.
    log_returns: Floats
    spreads_bp: Floats | None = None  # A book's quoted spread at the end of each return; NaN if a side is empty.

    @property
    def returns(self) -> int:
        """How many the outcomes rest on."""
        return len(self.log_returns)

    @property
    def series_digest(self) -> str:
        """The same for the same series, however its file is named or laid out, and whatever the last bits of a log."""
        series = np.r_[self.log_returns, () if self.spreads_bp is None else np.nan_to_num(self.spreads_bp)]
        return hashlib.sha256((series.round(9) + 0.0).tobytes()).hexdigest()[:16]


def file_facts(
    path: str | Path,
    *,
    column: str | None = None,
    date_column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    start: str | None = None,
    end: str | None = None,
    interval: float | None = None,
    skip: float | None = None,
) -> FileFacts:
    """Measures a price file, or a LOBSTER pair given either half. `interval` and `skip` are seconds, for a pair."""
    path = Path(path)
    if pair := Pair.containing(path):
        unused = {"column": column, "date_column": date_column, "date_format": date_format, "decimal": decimal}
        _refuse({**unused, "start": start, "end": end}, f"{path} is half of a LOBSTER pair")
        return _book_facts(path, pair, DEFAULT_INTERVAL_S if interval is None else interval, skip or 0)
    prices = read_prices(
        path, column=column, date_column=date_column, date_format=date_format, decimal=decimal, start=start, end=end
    )
    _refuse({"interval": interval, "skip": skip}, f"{path} is a price file, not half of a LOBSTER pair")
    return _price_facts(path, prices)


def _refuse(options: dict[str, object], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{reason}, so {command_line_option(name)} would have no effect; leave it out")


def _price_facts(path: Path, series: pd.Series) -> FileFacts:
    prices = series.to_numpy()
    returns = np.log(prices[1:] / prices[:-1])
    outcomes = {**return_outcomes(returns), "max_drawdown": float(drawdowns(prices).max())}
    span = f"from {position(series.index[0])} to {position(series.index[-1])}"
    reading = f"{len(prices):,} prices of {series.name}, "
    reading += span if series.index.name == "date" else f"in rows {span}; without dates, the first counts as the oldest"
    if missing := series.attrs["missing"]:
        reading += f"; rows left out for want of a price: {missing:,}"
    return FileFacts(path, outcomes, "row", reading, returns)


def _book_facts(path: Path, pair: Pair, interval_s: float, skip_s: float) -> FileFacts:
    book = sample_book(pair, interval_s, skip_s)
    series = AssetSeries(book.ticks, book.trades, book.warmup)
    if not len(series.returns):
        raise InputError(f"{pair.book} has a bid and an ask only at its last sample; lower --interval")
    outcomes = {
        **return_outcomes(series.returns),
        "max_drawdown": float(drawdowns(series.measured("mid")).max()),
        **liquidity_outcomes(series),
    }
    if book.levels < DEPTH_LEVELS:
        outcomes["depth5_lots"] = None
    reading = (
        f"LOBSTER midpoints every {interval_s:g} s, from {book.start_s:.10g} to {book.end_s:.10g} s after midnight"
    )
    if book.ended_early:
        reading += f"; the messages stop there, over {SILENCE_S} s before the end in the file's name"
    bid, ask = (book.ticks[side][series.first_return_tick :] for side in ("bid", "ask"))
    return FileFacts(
        path, outcomes, f"{interval_s:g} s interval", reading, series.returns, 2e4 * (ask - bid) / (ask + bid)
    )


@dataclass(frozen=True)
class CellFacts:
    name: str
    mock: bool
    runs: pd.DataFrame  # A row for each seed, and a column for each of the file's outcomes.

    @property
    def label(self) -> str:
        """The mark points to the mock warning."""
        return f"{self.name} {MOCK_MARK}" if self.mock else self.name

    @property
    def means(self) -> Outcomes:
        """Each mean is over the seeds in which the outcome is defined."""
        return {str(name): None if math.isnan(mean) else float(mean) for name, mean in self.runs.mean().items()}


def cell_facts(facts: FileFacts, study: Study) -> list[CellFacts]:
    as_order_book(study.config.run)
    cells = [
        CellFacts(str(name), names_mock(runs["provider"].iloc[0]), runs.reindex(columns=list(facts.outcomes)))
        for name, runs in study.outcomes.groupby("cell", sort=False)
    ]
    if not cells:
        raise InputError(f"{study.name} has no finished runs; run it again")
    return cells


def scale_warning(facts: FileFacts) -> str:
    return (
        f"A {facts.step} of the file and a tick are different time scales, unless the baseline was fitted at this "
        "frequency, and the samples differ in length: compare signs and shapes, not the levels of volatility or "
        "drawdown."
    )


def fitted_note(facts: FileFacts, study: Study) -> str:
    """It takes the place of the warning about scales for a study whose baseline was fitted to the file."""
    note = (
        f"The study's baseline was fitted to this series, so a tick stands for one {facts.step} and levels compare "
        "in the cells that keep its market."
    )
    markets = (as_order_book(cell.config).market for cell in study.config.cells.values())
    if (shortest := min(market.ticks - market.warmup for market in markets)) < facts.returns:
        note += (
            f" Runs have as few as {shortest:,} returns and the file has {facts.returns:,}: a shorter sample "
            "understates kurtosis, clustering and drawdown."
        )
    return note


def save_figure(facts: FileFacts, study: Study, cells: list[CellFacts], note: str) -> Path:
    """A panel for each outcome, with the file as a line through the cells' seeds."""
    shown, panels = cells[:_MAX_FIGURE_CELLS], []
    for name in (name for name in AXES if name in facts.outcomes):
        seeds = [(value, row) for row, cell in enumerate(shown) for value in cell.runs[name].dropna()]
        of_file = facts.outcomes[name]
        series = [
            Series("points", [x for x, _ in seeds], [y for _, y in seeds], "a seed", faint=True),
            Series("points", [cell.runs[name].mean() for cell in shown], range(len(shown)), "mean over seeds"),
            Series("line", [math.nan if of_file is None else of_file] * 2, [-1, len(shown)], facts.path.name, 1),
        ]
        title = name if of_file is not None else f"{name} (undefined)"
        panels.append(Panel(title, AXES[name], "", series, [cell.label for cell in shown]))
    caption = [f"The study {study.name} beside {facts.path.name}: {facts.reading}.", note]
    if len(shown) < len(cells):
        caption.append(f"The first {len(shown)} of {len(cells)} cells.")
    warning = MOCK_WARNING if any(cell.mock for cell in shown) else None
    image = drawn(Figure("compare", "", panels, caption, warning), "png")
    stem = re.sub(r"[^\w.-]", "_", facts.path.stem)[:60]
    path = study.folder.workspace.results / "figures" / f"compare_{study.name}_{stem}.png"
    try:
        write_whole(path, image)
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}); check the folder's rights") from None
    return path
