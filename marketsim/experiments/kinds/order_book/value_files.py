"""Reads the series of `market.value.file` into the settings, so that it travels wherever they do."""

import functools
from pathlib import Path

from marketsim.config.market import Market, ValueFile
from marketsim.errors import InputError
from marketsim.hashing import file_sha256

_READING = {"column", "date_column", "date_format", "decimal", "start", "end"}
MAX_RATIO = 1000


def with_levels(market: Market, folders: list[Path]) -> Market:
    if not (file := market.value.file):
        return market
    given = Path(file.path).expanduser()
    path = next((folder / given for folder in folders if (folder / given).is_file()), None)
    if path is None:
        raise InputError(f"there is no file {file.path} in {' or '.join(map(str, dict.fromkeys(folders)))}")
    prices, sha256 = _read(path, path.stat().st_mtime_ns, file)
    rows = -(-market.ticks // file.ticks_per_row)
    if len(prices) < rows or (file.end is not None and len(prices) > rows):
        raise InputError(
            f"the window has {len(prices):,} rows, and market.ticks={market.ticks} at ticks_per_row="
            f"{file.ticks_per_row} takes {rows:,}; "
            f"set market.ticks={len(prices) * file.ticks_per_row}, or change the window"
        )
    levels = tuple(price / prices[0] for price in prices[:rows])
    if not 1 / MAX_RATIO <= min(levels) <= max(levels) <= MAX_RATIO:
        raise InputError(
            f"the series moves by more than a factor of {MAX_RATIO} from its first row; shorten the window"
        )
    filled = file.model_copy(update={"path": path.name, "sha256": sha256, "levels": levels})
    return market.model_copy(update={"value": market.value.model_copy(update={"file": filled})})


@functools.lru_cache(maxsize=8)
def _read(path: Path, modified_ns: int, file: ValueFile) -> tuple[list[float], str]:
    from marketsim.data.prices import read_prices

    prices = read_prices(path, **file.model_dump(include=_READING), option_names="market.value.file.{}".format)
    return prices.tolist(), file_sha256(path)
