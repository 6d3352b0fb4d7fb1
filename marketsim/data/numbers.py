"""Numbers as people write them: 1230.72, 1.230,72, $1,230.72."""

import re

import pandas as pd

from marketsim.data.source import Source, first_line, shown

MISSING = (
    "", ".", "-", "--", "\u2013", "\u2014", "..", "na", "n/a", "#n/a", "#n/a n/a", "#nv", "nan", "nd", "null", "none",
)  # fmt: skip

_CURRENCY = "(?:US\\$|[$€£¥₹]|USD|EUR|GBP|CHF|JPY)"
_SPACE = " \u00a0\u202f"
_DECORATION = f"^['{_SPACE}]*{_CURRENCY}?[{_SPACE}]*|[{_SPACE}]*{_CURRENCY}$"
_GROUPING = f"{_SPACE}'\u2019"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    group = f"[{_OTHER_MARK[decimal]}{_GROUPING}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}})"
    return f"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"


_PATTERNS = {decimal: _pattern(decimal) for decimal in _OTHER_MARK}
_EITHER = f"(?:{'|'.join(_PATTERNS.values())})"


def is_number(cell: str) -> bool:
    return re.fullmatch(_EITHER, re.sub(_DECORATION, "", cell)) is not None


def are_numbers(cells: pd.Series) -> pd.Series:
    return cells.str.replace(_DECORATION, "", regex=True).str.fullmatch(_EITHER)


def decimal_mark(cells: pd.Series, delimiter: str, source: Source) -> str:
    """The mark that the cells, indexed by line, show to be the decimal one."""
    bare = cells.str.replace(_DECORATION, "", regex=True)
    point, comma = (bare.str.fullmatch(_PATTERNS[mark]) for mark in ".,")
    if point.sum() != comma.sum():
        return "." if point.sum() > comma.sum() else ","
    either = bare[point & comma]
    doubtful = either[either.str.contains("[.,]")]
    # Where commas separate the columns, a point in every number is a decimal point.
    if doubtful.empty or (delimiter == "," and either.str.contains(".", regex=False).all()):
        return "."
    option = source.option("decimal")
    raise source.error(
        f"the mark in {shown(doubtful.iloc[0])} may set off decimals or thousands, and no other row tells which; "
        f"set {option} to '.' or ','",
        doubtful.index[0],
    )


def parse_numbers(cells: pd.Series, decimal: str, source: Source) -> pd.Series:
    bare = cells.str.replace(_DECORATION, "", regex=True)
    if not (fits := bare.str.fullmatch(_PATTERNS[decimal])).all():
        line = first_line(~fits)
        cause = f"does not have the decimal mark '{decimal}'" if is_number(cells[line]) else "is not a number"
        option = source.option("decimal" if is_number(cells[line]) else "column")
        raise source.error(f"the price {shown(cells[line])} {cause}; correct it, or set {option}", line)
    plain = bare.str.replace(f"[{_OTHER_MARK[decimal]}{_GROUPING}]", "", regex=True).str.replace(decimal, ".")
    return plain.astype("float64")
