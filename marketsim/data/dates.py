"""Dates and times as people write them."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from marketsim.data.source import Source, first_line, shown

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}[-/]\d{{1,2}}[-/]\d|\d{{1,4}}\. ?\d{{1,2}}\. ?\d{{2}}(\d\d)?(?![\d,])|\d{{4}}[-/m]\d\d?$|\d\d?/\d{{4}}$"
    rf"|\d{{4}}[- :]?q[1-4]$|q[1-4][- ]\d{{4}}$|(\w+day,? |\w{{3}},? )?(\d{{1,4}}\.?[- ]?)?{_MONTH}[-., ]*\d",
    re.IGNORECASE,
)
_CLOCK = (
    r"[ T,]+([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?(?: ?[AaPp][Mm])?)"
    r" ?(?:Z|[A-Z]{3,4})?([+-][0-9]{2}:?(?:[0-9]{2})?)?$"
)
_CLOCK_FORMATS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p")
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")
_UNIX_TIMES: dict[Literal["s", "ms", "us", "ns"], str] = {
    "s": r"[1-8]?[0-9]{9}(?:\.[0-9]+)?",
    "ms": "[0-9]{12,13}",
    "us": "[0-9]{15,16}",
    "ns": "[1-8]?[0-9]{18}",
}

# Each shape of a date, with all that it may mean. With points, the day never follows the month unless the year leads.
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"),
    r"\d\d?([-/.])\d\d?\1\d{4}": ("%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%d.%m.%Y"),
    r"\d\d?([-/.])\d\d?\1\d\d": ("%m/%d/%y", "%d/%m/%y", "%y/%m/%d", "%m-%d-%y", "%d-%m-%y", "%y-%m-%d", "%d.%m.%y"),
    r"\d{8}": ("%Y%m%d",),
    r"\d{4}[-/.M]?\d\d": ("%Y-%m", "%Y/%m", "%Y.%m", "%YM%m", "%Y%m"),
    r"\d{4}[-/M]\d": ("%Y-%m", "%Y/%m", "%YM%m"),
    r"\d\d?[/.]\d{4}": ("%m/%Y", "%m.%Y"),
    r"\d{4}": ("%Y",),
    r".*[A-Za-z]{3}.*": tuple(
        weekday + layout.replace("%b", month)
        for weekday in ("", "%a, ", "%A, ", "%a ")
        for month in ("%b", "%B")
        for layout in (
            "%b %d, %Y", "%b %d %Y", "%d %b %Y", "%d. %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%Y-%b-%d", "%b %Y",
            "%b-%Y", "%b-%y",
        )
    ),
}  # fmt: skip


def is_date(cell: str) -> bool:
    """Whether it starts like a date. A bare number such as 20210104 does not."""
    return _DATE.match(cell) is not None


def parse_dates(cells: pd.Series, date_format: str | None, source: Source) -> pd.Series:
    """The time of each cell. Cells are indexed by line."""
    if date_format is not None and re.search("%[HI]", date_format):
        return _complete(_parse(cells, date_format, source), cells, date_format, source)
    if date_format is None and (counted := _from_epoch(cells)) is not None:
        return counted
    days = cells.str.replace(_CLOCK, "", regex=True)
    clock = _time_of_day(cells[days != cells], source).reindex(cells.index, fill_value=pd.Timedelta(0))
    if date_format is not None:
        return _complete(_parse(days, date_format, source), cells, date_format, source) + clock
    return _infer(_as_months(days), source) + clock


def _as_months(days: pd.Series) -> pd.Series:
    """Quarters become their first months, and October regains the zero that it loses as a number: 1871.09, 1871.1."""
    if days.str.fullmatch("[0-9]{4}[- :]?[Qq][1-4]|[Qq][1-4][- ][0-9]{4}").all():
        months = days.str.extract("[Qq](.)", expand=False).map({"1": "01", "2": "04", "3": "07", "4": "10"})
        return days.str.extract("([0-9]{4})", expand=False) + "-" + months
    if days.str.fullmatch(r"[0-9]{4}\.(?:0[1-9]|1[0-2]?)").all() and days.str.len().eq(7).any():
        return days.str.ljust(7, "0")
    return days


def _from_epoch(cells: pd.Series) -> pd.Series | None:
    """A spreadsheet's serial days, or Unix time."""
    if cells.str.fullmatch(r"[1-7][0-9]{4}(?:\.[0-9]+)?").all():
        return (pd.to_timedelta(cells.astype("float64"), unit="D").dt.round("s") + _EXCEL_EPOCH).dt.as_unit("us")
    for unit, digits in _UNIX_TIMES.items():
        if cells.str.fullmatch(digits).all():
            return pd.to_datetime(pd.to_numeric(cells), unit=unit).dt.as_unit("us")
    return None


def _infer(days: pd.Series, source: Source) -> pd.Series:
    distinct, option = days.drop_duplicates(), source.option("date_format")
    first = distinct.iloc[0]
    formats = [form for shape, forms in _SHAPES.items() if re.fullmatch(shape, first) for form in forms]
    readings = {
        form: _parse(distinct, form, source) for form in formats if _parse(distinct[:1], form, source).notna().all()
    }
    if not readings:
        raise source.error(
            f"{shown(first)} is not a date in a known format; correct it, or set {option} (such as %d/%m/%Y) "
            f"or {source.option('date_column')}",
            distinct.index[0],
        )
    best = max(readings, key=lambda form: readings[form].count())
    _complete(readings[best], distinct, best, source)
    whole = {form: dates for form, dates in readings.items() if dates.notna().all()}
    ordered = {form: d for form, d in whole.items() if d.is_monotonic_increasing or d.is_monotonic_decreasing}
    (form, dates), *rivals = (ordered or whole).items()
    for rival, others in rivals:
        if (differ := dates != others).any():
            line = first_line(differ)
            raise source.error(
                f"{shown(days[line])} may be {dates[line]:%Y-%m-%d} or {others[line]:%Y-%m-%d}, and no other row tells "
                f"which; set {option} to {form} or {rival}",
                line,
            )
    return _parse(days, form, source)


def _parse(cells: pd.Series, form: str, source: Source) -> pd.Series:
    """NaT where a cell does not fit."""
    codes, distinct = pd.factorize(cells)
    try:
        if "%" not in form:  # pandas would take "mixed" as leave to guess row by row.
            raise ValueError("it has no % code")
        dates = pd.to_datetime(distinct.where(distinct.str.contains("[0-9]")), format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        option = source.option("date_format")
        raise source.error(f"{option} is {form!r}, which is not a format such as %d/%m/%Y: {error}") from None
    return pd.Series(dates.tz_localize(None).as_unit("us")[codes], cells.index)


def _complete(dates: pd.Series, cells: pd.Series, form: str, source: Source) -> pd.Series:
    if dates.isna().any():
        line = first_line(dates.isna())
        option = source.option("date_format")
        raise source.error(f"{shown(cells[line])} is not a date of the form {form}; correct it, or set {option}", line)
    return dates


def _time_of_day(cells: pd.Series, source: Source) -> pd.Series:
    """Times within a day move to winter time, the least offset from UTC, so that changing clocks keeps their order."""
    if cells.empty:
        return pd.Series(index=cells.index, dtype="timedelta64[us]")
    clocks = cells.str.replace(f"(?s)^.*?{_CLOCK}", r"\1", regex=True).str.replace(" ", "")
    times = _parse(clocks, _CLOCK_FORMATS[0], source)
    for form in _CLOCK_FORMATS[1:]:
        times = times.fillna(_parse(clocks[times.isna()], form, source))
    times = _complete(times, cells, "date and time of day", source)
    since_midnight: pd.Series = times - times.dt.normalize()
    if since_midnight.nunique() == 1:
        return since_midnight
    codes, offsets = pd.factorize(cells.str.replace(f"(?s)^.*?{_CLOCK}", r"\2", regex=True).str.replace(":", ""))
    minutes = np.array([int(text[:3]) * 60 + int(text[0] + (text[3:] or "0")) if text else 0 for text in offsets])
    return since_midnight - pd.Series((minutes[codes] - minutes.min()).astype("timedelta64[m]"), cells.index)
