"""A price series from a file, as vendors and spreadsheets save it. docs/real-data.md gives the rules."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from marketsim.data.columns import date_columns, price_column
from marketsim.data.dates import is_date, parse_dates
from marketsim.data.numbers import MISSING, are_numbers, decimal_mark, parse_numbers
from marketsim.data.source import Source, command_line_option, first_line, shown
from marketsim.data.table import find_table

MAX_BYTES = 500 * 10**6
_LOWEST, _HIGHEST = 1e-100, 1e100  # Within these, the ratio of any two prices is a float.
_SUMMARIES = ("total", "totals", "sum", "average", "mean", "min", "max", "summe", "mittelwert")


def read_prices(
    path: Path,
    *,
    column: str | None = None,
    date_column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    start: str | None = None,
    end: str | None = None,
    option_names: Callable[[str], str] = command_line_option,
) -> pd.Series:
    """At least two positive prices, oldest first, indexed by date or else by row number from 1.

    `start` and `end` bound an inclusive window: a year, a month, a day or a time in ISO order, or row numbers.
    Dates without a price are left out; `attrs["missing"]` counts them. The series is named after its column.
    """
    source = Source(path, option_names)
    if decimal not in (None, ".", ","):
        raise source.error(f"{option_names('decimal')} is {decimal!r}; it must be '.' or ','")
    with source.reading(MAX_BYTES):
        table = find_table(source, decimal)
        dated = date_columns(table, date_column)
        priced = price_column(table, column, dated)
        cells = table.read([priced, *dated])
    if date_format is not None and not dated:
        raise source.error(
            f"{option_names('date_format')} is set, but no dates were found; set {option_names('date_column')}"
        )

    rows = pd.DataFrame({"price": cells[priced], "misaligned": cells["misaligned"]})
    rows = _dated(rows, [cells[part] for part in dated], date_format, source) if dated else _numbered(rows, source)
    window = rows[_within(rows["when"], start, end, source)]
    missing = window["price"].str.lower().isin(MISSING)
    if not dated and (gaps := missing & (~missing).cummax() & (~missing)[::-1].cummax()).any():
        raise source.error("the row has no price, and without dates a gap cannot be skipped; fill it", first_line(gaps))
    window = window[~missing]
    if window["misaligned"].any():
        raise source.error(
            f"the row does not have the {len(table.names)} cells of the table; "
            f"fill it in, or quote any number that contains {table.delimiter!r}",
            first_line(window["misaligned"]),
        )
    if len(window) < 2:
        raise source.error(
            f"{table.label(priced)} has {len(window)} of the 2 prices that a return needs; its rows run from "
            f"{position(rows['when'].min())} to {position(rows['when'].max())}, so check {option_names('column')}, "
            f"{option_names('start')} and {option_names('end')}"
        )

    prices = parse_numbers(window["price"], decimal or decimal_mark(rows["price"], table.delimiter, source), source)
    if not (usable := prices.between(_LOWEST, _HIGHEST)).all():
        line = first_line(~usable)
        raise source.error(
            f"{table.label(priced)} is {shown(window['price'][line])}, which is not a positive price; "
            f"empty the cell if it is missing, or leave it out with {option_names('start')} and {option_names('end')}",
            line,
        )
    _require_order(window["when"], source)
    index = pd.Index(window["when"], name="date" if dated else "row")
    series = pd.Series(prices.to_numpy(), index, name=table.label(priced)).sort_index()
    series.attrs["missing"] = int(missing.sum())
    return series


def position(when: object) -> str:
    """An entry of the series' index, as `start` and `end` take it."""
    return str(when).removesuffix(" 00:00:00")


def _dated(rows: pd.DataFrame, parts: list[pd.Series], date_format: str | None, source: Source) -> pd.DataFrame:
    """Without notes, repeated headers and totals."""
    dates = parts[0]
    worded = dates[~dates.str.match("[0-9]")]
    notes = ~are_numbers(rows["price"][worded.index]) & ~worded.map(is_date).astype(bool)
    notes |= worded.str.lower().str.rstrip(":").isin(_SUMMARIES)
    for part in parts[1:]:
        dates = dates + (" " if part.str.contains(":").any() else "-") + part
    skipped = notes.index[notes]
    if len(skipped) == len(rows):
        raise source.error(f"no row has a date and a price; set {source.option('date_column')}")
    return rows.drop(skipped).assign(when=parse_dates(dates.drop(skipped), date_format, source))


def _numbered(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Without the notes below the table."""
    filled = np.flatnonzero(rows["price"].str.match(r"[^A-Za-z]|[A-Z]{3} ?[0-9]"))
    if not len(filled):
        raise source.error(f"the column has no numbers; choose another with {source.option('column')}")
    return rows[: filled[-1] + 1].assign(when=np.arange(1, filled[-1] + 2))


def _within(when: pd.Series, start: str | None, end: str | None, source: Source) -> pd.Series:
    inside = pd.Series(True, when.index)
    dated = when.dtype.kind == "M"
    if start is not None:
        inside &= when >= (_period(start, "start", source).start_time if dated else _row(start, "start", source))
    if end is not None:
        inside &= when <= (_period(end, "end", source).end_time if dated else _row(end, "end", source))
    return inside


def _period(text: str, parameter: str, source: Source) -> pd.Period:
    try:
        if not re.fullmatch(r"[1-9]\d{3}(-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?)?", text):
            raise ValueError(text)
        return pd.Period(text)
    except ValueError:
        option = source.option(parameter)
        raise source.error(f"{option} is {text!r}; write a date as 2021, 2021-03 or 2021-03-31") from None


def _row(text: str, parameter: str, source: Source) -> int:
    if not re.fullmatch("[0-9]{1,12}", text):
        raise source.error(
            f"{source.option(parameter)} is {text!r}, but the file has no dates; give a row number from 1"
        )
    return int(text)


def _require_order(when: pd.Series, source: Source) -> None:
    """Sorting would hide a mistyped date, or a day and a month that a spreadsheet swapped."""
    if (repeated := when.duplicated()).any():
        line = first_line(repeated)
        raise source.error(
            f"{position(when[line])} is also the date of line {first_line(when == when[line])}; "
            "keep one series, with one row for each date",
            line,
        )
    rising = when.to_numpy()[1:] > when.to_numpy()[:-1]
    if len(against := np.flatnonzero(rising != (rising.mean() >= 0.5))):
        earlier, later = when.iloc[against[0]], when.iloc[against[0] + 1]
        raise source.error(
            f"{position(later)} is out of order after {position(earlier)}; correct the date, sort the rows, "
            f"or set {source.option('date_format')}",
            when.index[against[0] + 1],
        )
