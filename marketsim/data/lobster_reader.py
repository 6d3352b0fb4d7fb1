"""Samples a LOBSTER pair at a fixed interval, into the columns of a run's ticks and trades."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from marketsim.data import lobster
from marketsim.data.lobster import NANOSECONDS, NO_PRICE, PRICE_UNITS, Pair
from marketsim.data.source import Source
from marketsim.errors import InputError

MAX_BOOK_BYTES = 20 * 10**9  # Read a block at a time.
MAX_MESSAGE_BYTES = 2 * 10**9  # Held in memory.
MAX_SAMPLES = 5_000_000
DEPTH_LEVELS = 5
SILENCE_S = 300  # A file that falls silent this long before its stated end was cut off, or the market closed early.
_MAX_TIME_S = 10**7
_BLOCK_BYTES = 1 << 20
_MESSAGE_COLUMNS = ("time", "type", "id", "size", "price", "direction")

Columns = dict[str, NDArray[Any]]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class SampledBook:
    ticks: Columns  # One for each interval from the first two-sided quote, read at its end.
    trades: Columns  # After the warm-up.
    warmup: int  # The intervals that were skipped.
    levels: int
    start_s: float  # Of what is measured, after midnight.
    end_s: float
    ended_early: bool


def sample_book(pair: Pair, interval_s: float, skip_s: float) -> SampledBook:
    if not 1e-6 <= interval_s <= _MAX_TIME_S:
        raise InputError(f"--interval is {interval_s:g}; give seconds from 0.000001 to {_MAX_TIME_S:,}")
    if not 0 <= skip_s <= _MAX_TIME_S:
        raise InputError(f"--skip is {skip_s:g}; give seconds from 0 to {_MAX_TIME_S:,}")
    source, book_source = Source(pair.messages), Source(pair.book)
    with book_source.reading(MAX_BOOK_BYTES):
        levels = _levels(book_source)
    with source.reading(MAX_MESSAGE_BYTES):
        messages = _messages(source)
    time, halted = messages["time"], _halted(messages)
    start, end, ended_early = _session(pair, time, bool(halted[-1]), source)
    begin = start + round(skip_s * NANOSECONDS)
    grid = _grid(start, begin, end, round(interval_s * NANOSECONDS), source)

    executed = np.isin(messages["type"], (lobster.EXECUTION, lobster.HIDDEN_EXECUTION, lobster.CROSS_TRADE))
    fills = np.flatnonzero(executed & (time <= grid[-1]) & (time > begin if skip_s else True))
    at_sample = np.searchsorted(time, grid, "right") - 1
    before_fill = np.searchsorted(time, time[fills], "left") - 1  # The fills of one order share a time.
    with book_source.reading(MAX_BOOK_BYTES):
        quotes = _quotes(book_source, np.concatenate([at_sample, before_fill]), levels, halted)

    ticks = {name: column[: len(grid)] for name, column in quotes.items()}
    quoted = np.flatnonzero(~np.isnan(ticks["mid"]))
    if not len(quoted) or grid[quoted[-1]] <= begin:
        raise book_source.error("no sample finds both a bid and an ask; lower --interval or --skip")
    ticks = {name: column[quoted[0] :] for name, column in ticks.items()}
    grid = grid[quoted[0] :]
    tick, mid_before = np.searchsorted(grid, time[fills], "left"), quotes["mid"][len(at_sample) :]
    price, lots = messages["price"][fills] / PRICE_UNITS, messages["size"][fills]
    # As in a run, the last trade is the price where there is no midpoint.
    printed = executed & (messages["size"] > 0)
    last_trades = pd.Series(messages["price"][printed] / PRICE_UNITS).groupby(grid.searchsorted(time[printed])).last()
    ticks["mid"] = pd.Series(ticks["mid"]).fillna(last_trades).ffill().to_numpy()
    ticks |= {"dividend": np.zeros(len(grid)), "volume": np.bincount(tick, lots, len(grid))}

    last_sampled = np.where(tick > 0, ticks["mid"][tick - 1], np.nan)
    mid_before = np.where(np.isnan(mid_before), last_sampled, mid_before)
    has_aggressor = (messages["type"][fills] != lobster.CROSS_TRADE) & ~np.isnan(mid_before)
    trades = {
        "tick": tick,
        "price": price,
        "lots": lots,
        "aggressor": np.where(has_aggressor, -messages["direction"][fills], 0),
        "mid_before": np.where(has_aggressor, mid_before, price),
    }
    warmup = int((grid <= begin).sum())
    return SampledBook(ticks, trades, warmup, levels, begin / NANOSECONDS, grid[-1] / NANOSECONDS, ended_early)


def _levels(source: Source) -> int:
    with source.path.open(encoding="utf-8-sig", newline="") as file:
        width = file.readline(csv.field_size_limit()).count(",") + 1
    if width % 4:
        raise source.error(f"it has {width} comma-separated cells, and a LOBSTER book has four for each level", 1)
    return width // 4


def _batches(source: Source, types: list[Any]) -> Iterator[list[NDArray[Any]]]:
    """The file's first columns, a block at a time."""
    columns = {f"f{index}": kind for index, kind in enumerate(types)}
    reading = pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=_BLOCK_BYTES)
    converting = pyarrow.csv.ConvertOptions(column_types=columns, include_columns=list(columns), null_values=[])
    try:
        # Arrow's own file: its threads may release a Python one while the interpreter exits, which aborts it.
        with pa.OSFile(bytes(source.path)) as file:
            for batch in pyarrow.csv.open_csv(file, reading, convert_options=converting):
                yield [column.to_numpy() for column in batch.columns]
    except pa.ArrowException as error:
        cause = ascii(str(error)[:200]).strip("'\"")
        raise source.error(f"it is not a LOBSTER file of comma-separated numbers with no header ({cause})") from None


def _messages(source: Source) -> Columns:
    types = [pa.float64(), pa.int8(), pa.int64(), pa.int32(), pa.int64(), pa.int8()]
    parts = zip(*_batches(source, types), strict=True)
    messages = {name: np.concatenate(part) for name, part in zip(_MESSAGE_COLUMNS, parts, strict=False) if name != "id"}
    if not messages or not len(messages["time"]):
        raise source.error("it has no messages")
    time, kind, size, price, direction = messages.values()
    execution = (kind == lobster.EXECUTION) | (kind == lobster.HIDDEN_EXECUTION)
    faults = {
        "the time is not seconds after midnight": ~((time >= 0) & (time <= _MAX_TIME_S)),
        "the time is earlier than that of the row before": np.append(False, time[1:] < time[:-1]),
        "the type is not one of 1 to 7": (kind < lobster.NEW) | (kind > lobster.HALT),
        "a halt's price is not -1, 0 or 1": (kind == lobster.HALT) & (np.abs(price) > 1),
        "a trade's size or price is not positive": (execution & (size <= 0))
        | ((execution | (kind == lobster.CROSS_TRADE)) & ((price <= 0) | (size < 0))),
        "an execution's direction is not 1 or -1": execution & (np.abs(direction) != 1),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise source.error(f"{fault}; get the pair again as LOBSTER wrote it", int(rows.argmax()) + 1)
    return {**messages, "time": np.rint(time * NANOSECONDS).astype(np.int64), "size": size.astype(np.int64)}


def _halted(messages: Columns) -> NDArray[np.bool_]:
    """After each message. Quotes that come before trading resumes belong to the halt."""
    notice = messages["type"] == lobster.HALT
    halted: NDArray[np.bool_] = np.append(False, messages["price"][notice] != lobster.TRADING)[np.cumsum(notice)]
    return halted


def _session(pair: Pair, time: Integers, ends_halted: bool, source: Source) -> tuple[int, int, bool]:
    first, last = int(time[0]), int(time[-1])
    whole_seconds = first // NANOSECONDS * NANOSECONDS, math.ceil(last / NANOSECONDS) * NANOSECONDS
    start, end = pair.session_ns or whole_seconds
    if first < start or last > end:
        raise source.error(
            f"its messages run from {first / NANOSECONDS} to {last / NANOSECONDS} s, outside the start and end "
            "in its name; correct both names, which give milliseconds after midnight"
        )
    if end - last > SILENCE_S * NANOSECONDS and not ends_halted:
        return start, whole_seconds[1], True
    return start, end, False


def _grid(start: int, begin: int, end: int, interval: int, source: Source) -> Integers:
    """The end of each whole interval. One starts at `begin`; those before it supply the midpoint there."""
    earlier, later = -((start - begin) // interval), (end - begin) // interval
    if later < 2:
        raise source.error(
            f"its {(end - start) / NANOSECONDS:g} s hold fewer than two intervals to measure; "
            "lower --interval or --skip"
        )
    if earlier + later > MAX_SAMPLES:
        raise source.error(f"that is {earlier + later:,} samples and the limit is {MAX_SAMPLES:,}; raise --interval")
    return begin + interval * np.arange(1 - earlier, later + 1)


def _quotes(source: Source, rows: Integers, levels: int, halted: NDArray[np.bool_]) -> Columns:
    """The book after each of those messages; -1 is before the first. A halted market has no quotes."""
    wanted, places = np.unique(rows, return_inverse=True)
    tops = np.tile([NO_PRICE, -NO_PRICE, 0, 0], (len(wanted), 1))
    seen = 0
    for book in _batches(source, [pa.int64()] * 4 * min(levels, DEPTH_LEVELS)):
        low, high = np.searchsorted(wanted, [seen, seen + len(book[0])])
        top = np.column_stack([book[0], book[2], sum(book[1::4]), sum(book[3::4])])
        tops[low:high] = top[wanted[low:high] - seen]
        seen += len(top)
    if seen != len(halted):
        raise source.error(f"it has {seen:,} rows for {len(halted):,} messages; get both files of the pair again")

    stopped = halted[wanted] & (wanted >= 0)
    tops[stopped] = NO_PRICE, -NO_PRICE, 0, 0
    ask = np.where(tops[:, 0] == NO_PRICE, np.nan, tops[:, 0] / PRICE_UNITS)
    bid = np.where(tops[:, 1] == -NO_PRICE, np.nan, tops[:, 1] / PRICE_UNITS)
    if (impossible := (bid > ask) | (bid <= 0) | (ask <= 0) | (tops[:, 2:] < 0).any(axis=1)).any():
        raise source.error(
            "the book is crossed, or has a negative size or no price; a level is ask, its size, bid, its size",
            int(wanted[impossible.argmax()]) + 1,
        )
    quotes = {"bid": bid, "ask": ask, "mid": (bid + ask) / 2, "ask_depth5": tops[:, 2], "bid_depth5": tops[:, 3]}
    return {name: column[places] for name, column in {**quotes, "halted": stopped}.items()}
