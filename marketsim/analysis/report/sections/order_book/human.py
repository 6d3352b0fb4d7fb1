"""The user's own table of RAD and RD in markets with human traders. None ships with marketsim."""

import csv
import io
import math
from pathlib import Path

import pandas as pd

from marketsim.data.source import Source
from marketsim.errors import InputError

_FORM = "it needs the columns label, rad and rd, and a row for each human market"
_MAX_BYTES, _MAX_LABELS = 1_000_000, 40


def read_human(path: Path) -> pd.DataFrame:
    """The columns `label`, `rad` and `rd`, the last two as fractions. Rows with one label are one group."""
    with Source(path).reading(_MAX_BYTES):
        text = path.read_text("utf-8-sig")
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        lines = [(reader.line_num, [field.strip() for field in row]) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table ({error}); {_FORM}") from None
    headings = [heading.casefold() for heading in lines[0][1]] if lines else []
    if len(lines) < 2 or any(headings.count(name) != 1 for name in ("label", "rad", "rd")):
        raise InputError(f"{path} is not a table of human markets; {_FORM}")
    rows = []
    for line, fields in lines[1:]:
        place = f"{path}, line {line}"
        if len(fields) != len(headings):
            raise InputError(f"there are {len(fields)} fields under {len(headings)} headings ({place})")
        row = dict(zip(headings, fields, strict=True))
        rad, rd = (_fraction(name, row[name], delimiter, place) for name in ("rad", "rd"))
        if rad < 0:
            raise InputError(f"rad is {row['rad']}, and an absolute deviation cannot be negative ({place})")
        rows.append((row["label"] or "humans", rad, rd))
    frame = pd.DataFrame(rows, columns=["label", "rad", "rd"])
    if frame["label"].nunique() > _MAX_LABELS:
        raise InputError(f"{path} has over {_MAX_LABELS} labels; give markets that belong together the same one")
    return frame


def _fraction(name: str, field: str, delimiter: str, place: str) -> float:
    if not field:
        return math.nan
    try:
        value = float(field.removesuffix("%").replace(",", "." if delimiter != "," else ","))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{name} is {field!r}; write a fraction such as 0.25, or 25%, or leave it empty ({place})")
    return value / 100 if field.endswith("%") else value
