"""LOBSTER's format: a message file and a book file without headers, whose rows correspond."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from marketsim.errors import InputError

NEW, PARTIAL_CANCEL, DELETE, EXECUTION, HIDDEN_EXECUTION, CROSS_TRADE, HALT = range(1, 8)
HALTED, QUOTING, TRADING = -1, 0, 1  # The price of a HALT message.
PRICE_UNITS = 10_000  # To one unit of currency.
NO_PRICE = 9_999_999_999  # Of an empty level: positive for an ask, negative for a bid.
NANOSECONDS = 10**9

_NAME = re.compile(r"(?P<before>(.*[_-])?)(message|orderbook)(?P<after>([_-].*)?\.csv)", re.IGNORECASE)
_SESSION = re.compile(r"_(\d{1,12})_(\d{1,12})_(?:message|orderbook)_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Pair:
    messages: Path
    book: Path

    @classmethod
    def named(cls, folder: Path, ticker: str, date: str, start_s: int, end_s: int, levels: int) -> Self:
        stem = f"{ticker}_{date}_{start_s * 1000}_{end_s * 1000}"
        return cls(folder / f"{stem}_message_{levels}.csv", folder / f"{stem}_orderbook_{levels}.csv")

    @classmethod
    def containing(cls, path: Path) -> Self | None:
        """None unless the file's name makes it one of a pair."""
        if not (name := _NAME.fullmatch(path.name)):
            return None
        pair = cls(*(path.with_name(name["before"] + kind + name["after"]) for kind in ("message", "orderbook")))
        absent = [half for half in (pair.messages, pair.book) if not half.exists()]
        if len(absent) == 1 and path.exists() and pair.session_ns:
            raise InputError(f"{path} is half of a LOBSTER pair; put {absent[0].name} beside it")
        return None if absent else pair

    @property
    def session_ns(self) -> tuple[int, int] | None:
        """The start and the end that the names state, after midnight."""
        stated = _SESSION.search(self.messages.name)
        return (int(stated[1]) * 10**6, int(stated[2]) * 10**6) if stated else None
