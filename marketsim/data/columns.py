"""Which columns of a table hold the dates and the prices."""

import itertools
import re

from marketsim.data import headings
from marketsim.data.dates import is_date
from marketsim.data.numbers import MISSING, is_number
from marketsim.data.table import Table

_NUMERIC_DATE = r"(19|20)\d\d[01]\d[0-3]\d|1\d{9}(\d{3})*"  # 20240102, or Unix time.


def date_columns(table: Table, chosen: str | None) -> list[int]:
    """None for a file without dates; several for a date and a time of day, or a year, a month and a day."""
    names = [headings.plain(name) for name in table.names]
    found = [_named(table, chosen, "date_column")] if chosen is not None else _likely_dates(table, names)
    if len(found) > 1:
        raise table.source.error(
            f"the dates may be in {_listed(table, found)}; choose one with {table.source.option('date_column')}"
        )
    if not found:
        if _step(table, 0) < 0 and len(names) > 1:
            raise table.source.error(
                f"{table.label(0)} counts down and there are no dates; put the oldest row first, "
                f"or set {table.source.option('date_column')}"
            )
        return []
    if names[found[0]] == "year" and "month" in names:
        return [*found, *(names.index(part) for part in ("month", "day") if part in names)]
    clocks = [
        column
        for column, name in enumerate(names)
        if name in headings.TIMES and column not in found and _mostly(table, column, r"\d\d?:\d\d.*")
    ]
    return [*found, *clocks[:1]]


def price_column(table: Table, chosen: str | None, dates: list[int]) -> int:
    source = table.source
    if chosen is not None:
        if (column := _named(table, chosen, "column")) in dates:
            raise source.error(f"{table.label(column)} holds the dates; set {source.option('column')} to another")
        return column
    names = {column: headings.plain(name) for column, name in enumerate(table.names) if column not in dates}
    if not names:
        raise source.error(f"it has only {_listed(table, dates)}; a price file has a date and a price in each row")
    numeric = [column for column, name in names.items() if name not in headings.NOT_PRICES and _numeric(table, column)]
    if numeric[1:] and numeric[0] == 0 and _step(table, 0) and not (dates and names[0]):
        numeric.remove(0)  # It numbers the rows.
    found = (
        [column for column, name in names.items() if headings.is_adjusted(name)]
        or [column for column, name in names.items() if name in headings.PRICES]
        or numeric
    )
    if len(found) == 1:
        return found[0]
    if not found:
        every = _listed(table, list(names))
        raise source.error(f"no column looks like prices; set {source.option('column')} to one of {every}")
    raise source.error(f"the prices may be in {_listed(table, found)}; choose one with {source.option('column')}")


def _likely_dates(table: Table, names: list[str]) -> list[int]:
    columns = range(len(names))
    written = [c for c in columns if 2 * sum(map(is_date, table.sampled(c))) > len(table.sample)]
    named = [c for c in columns if names[c] in headings.DATES and not _counts_rows(table, c)]
    periods = [c for c in columns if names[c] in headings.TIMES | headings.PERIODS and not _counts_rows(table, c)]
    periods = [c for c in periods if names[c] == "year"] or [c for c in periods if _mostly(table, c, r".*\d{4}.*")]
    # Dates in a strange format must be reported: read as no dates, a file with the newest first would run backwards.
    strange = (
        len(names) > 1
        and len(set(table.sampled(0))) > 1
        and _mostly(table, 0, _NUMERIC_DATE if _numeric(table, 0) else r".*\d.*")
    )
    return [c for c in named if c in written] or named or written or periods or ([0] if strange else [])


def _named(table: Table, chosen: str, parameter: str) -> int:
    """By its heading, or else by its position from 1."""
    columns, option = range(len(table.names)), table.source.option(parameter)
    plain = headings.plain(chosen)
    found = (
        [column for column in columns if chosen and table.names[column] == chosen]
        or [column for column in columns if plain and headings.plain(table.names[column]) == plain]
        or [column for column in columns if plain in (str(column + 1), f"column{column + 1}")]
    )
    if len(found) == 1:
        return found[0]
    cause = "more than one column" if found else "no column"
    choices = _listed(table, found or list(columns))
    raise table.source.error(f"{option} is {chosen!r}, which names {cause}; give a name or number from {choices}")


def _listed(table: Table, columns: list[int]) -> str:
    entries = [f"{table.names[column][:40]} (column {column + 1})".strip() for column in columns[:30]]
    return ", ".join(entries) + (", ..." if len(columns) > 30 else "")


def _mostly(table: Table, column: int, pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in table.sampled(column)) > len(table.sample)


def _numeric(table: Table, column: int) -> bool:
    """A named column that starts empty may be filled further down."""
    cells = [cell for cell in table.sampled(column) if cell.casefold() not in MISSING]
    return any(map(is_number, cells)) if cells else bool(table.names[column])


def _step(table: Table, column: int) -> int:
    """1 or -1 if the column's whole numbers go up or down by one in every row, else 0."""
    cells = table.sampled(column)
    if not all(re.fullmatch(r"\d{1,9}", cell) for cell in cells):
        return 0
    steps = {int(later) - int(earlier) for earlier, later in itertools.pairwise(cells)}
    return steps.pop() if steps in ({1}, {-1}) else 0


def _counts_rows(table: Table, column: int) -> bool:
    """Periods 1, 2, 3 of a model, as against years or serial days."""
    return _step(table, column) == 1 and int(table.sampled(column)[0]) < 1000
