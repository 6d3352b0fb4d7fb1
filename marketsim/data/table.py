"""Finds the table in a text file: its delimiter, its header, and the rows below."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from marketsim.data import headings
from marketsim.data.dates import is_date
from marketsim.data.numbers import is_number
from marketsim.data.source import Source

_HEAD_CHARACTERS = 1_000_000
_HEAD_LINES = 500
_BATCH_ROWS = 50_000
_DELIMITERS = "\t;|, "  # In order of precedence: commas and spaces also occur within numbers and dates.

Rows = dict[int, list[str]]
"""By line number."""


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    names: list[str]  # Empty strings where the file gives none.
    first_line: int
    sample: list[list[str]]  # The first rows of data, each as long as `names`.

    def sampled(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if row[column]]

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def read(self, columns: Sequence[int]) -> pd.DataFrame:
        """Those columns as text, by line, and `misaligned` for a row whose cells may be under the wrong headings."""
        rows, names = self._rows(columns), ["line", "misaligned", *columns]
        batches = []
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            batches.append(pd.DataFrame(batch, columns=names))
        if not batches:
            raise self.source.error("it has no rows of numbers; a price file has a date and a price in each row")
        return pd.concat(batches).set_index("line")

    def _rows(self, columns: Sequence[int]) -> Iterator[tuple[object, ...]]:
        width = len(self.names)
        usual = [column for column in range(width) if len(self.sampled(column)) > len(self.sample) / 2]
        shortest = max(usual, default=0) + 1
        with self.source.path.open(encoding="utf-8-sig", newline="") as file:
            lines = itertools.islice(file, self.first_line - 1, None)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            line = self.first_line
            try:
                for row in reader:
                    if "".join(row).strip() and not _is_comment(row):
                        cells = [row[column].strip() if column < len(row) else "" for column in columns]
                        spilled = len(row) > width and row[width].strip()[:1].isdigit()
                        yield line, spilled or len(row) < shortest, *cells
                    line = self.first_line + reader.line_num
            except csv.Error as error:
                raise self.source.error(f"the row is not valid CSV ({error}); check its quotes", line) from None


def find_table(source: Source, decimal: str | None) -> Table:
    with source.path.open(encoding="utf-8-sig", newline="") as file:
        head = list(itertools.islice(io.StringIO(file.read(_HEAD_CHARACTERS), newline=""), _HEAD_LINES))
    delimiter = _delimiter(head, decimal, source)
    rows = _split(head, delimiter, source)
    data = {line: row for line, row in rows.items() if any(_kinds(row))}
    if not data:
        raise source.error("it has no rows of numbers; a price file has a date and a price in each row")

    # Titles may hold numbers and dates too, so the data starts at the first usual row below any known heading.
    usual = Counter(_kinds(row) for row in data.values()).most_common(1)[0][0]
    lead = next(column for column, kind in enumerate(usual) if kind)
    alike = [line for line, row in data.items() if _kinds(row)[lead : lead + 1] == (usual[lead],)]
    headed = next((line for line, row in rows.items() if line < alike[-1] and _is_header(row) and _rank(row)), 0)
    start = next(line for line in alike if line > headed)
    above = [line for line, row in rows.items() if line < start and _is_header(row) and len(row) > (len(usual) > 1)]
    header = max(above, key=lambda line: (len(rows[line]) >= len(usual), _rank(rows[line]), line), default=0)
    # A mistyped first row must be reported, not taken for a title.
    first = next(line for line, row in data.items() if line > header and (line >= start or len(row) >= len(usual)))

    body = [row for line, row in data.items() if line >= first]
    names = rows[header] if header else [""] * Counter(map(len, body)).most_common(1)[0][0]
    return Table(source, delimiter, names, first, [(row + [""] * len(names))[: len(names)] for row in body])


def _delimiter(head: list[str], decimal: str | None, source: Source) -> str:
    for delimiter in _DELIMITERS:
        rows = list(_split(head, delimiter, source).values())
        with_digits = [row for row in rows if re.search("[0-9]", "".join(row))]
        divided = [row for row in with_digits if len(row) > 1]
        if 2 * len(divided) <= len(with_digits):
            continue
        one_column = decimal == "," or (len(rows[0]) == 1 and _rank(rows[0]) > 0)
        if not (delimiter in ", " and one_column and all(is_number(delimiter.join(row)) for row in divided)):
            return delimiter
    # Only the first column is filled, at least so far.
    return next((mark for mark in ";," if any(line.rstrip().endswith(mark) for line in head)), "\t")


def _split(head: list[str], delimiter: str, source: Source) -> Rows:
    """Without blank rows, comments, or the empty cells that end a row."""
    rows, line = {}, 1
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and (not _is_comment(cells) or (len(cells) > 1 and _rank(cells) > 0)):
                rows[line] = cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"the row is not valid CSV ({error}); check its quotes", line) from None
    return rows


def _is_comment(row: list[str]) -> bool:
    """Not a spreadsheet's #N/A, #REF! or ####, which stand where a value should."""
    return row[0].startswith("#") and not re.match(r"#(N/A|NV|[A-Z/0]+[!?]|#+$)", row[0])


def _kinds(row: list[str]) -> tuple[str, ...]:
    return tuple("date" if is_date(cell) else "number" if is_number(cell) else "" for cell in row)


def _is_header(row: list[str]) -> bool:
    """A ticker may be a number, as in "Date,7203"."""
    kinds = _kinds(row)
    return "date" not in kinds and (
        "number" not in kinds or any(headings.plain(cell) in headings.DATES for cell in row)
    )


def _rank(row: list[str]) -> int:
    """How much it looks like the header of a price file."""
    names = {headings.plain(cell) for cell in row}
    priced = any(name in headings.PRICES or headings.is_adjusted(name) for name in names)
    return 2 * priced + bool(names & (headings.DATES | headings.TIMES))
