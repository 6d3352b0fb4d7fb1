"""The durable record of what has been spent, or may have been."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from marketsim.config.providers import RemoteProvider, answer_settings
from marketsim.errors import InputError
from marketsim.gateway.call import Call
from marketsim.gateway.prices import PICO
from marketsim.hashing import digest
from marketsim.messages import Answer
from marketsim.store.files import require_format

FORMAT_VERSION = 1
_ARRIVES_WITHIN_S = 10

# `charged` starts as the reservation, so an attempt that is never settled stays counted.
_SCHEMA = f"""
BEGIN;
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, started_at TEXT, provider TEXT, model TEXT, settings TEXT, cache_key TEXT,
    request_bytes INTEGER, reserved INTEGER, charged INTEGER, outcome TEXT, input_tokens INTEGER, output_tokens INTEGER
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def settings_key(provider: RemoteProvider) -> str:
    return digest(answer_settings(provider))[:16]


@dataclass(frozen=True)
class Measured:
    """Totals over the answers that one model gave under the same settings."""

    answers: int = 0
    request_bytes: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass
class Spending:
    charged: int = 0  # This is in picodollars.
    measured: dict[str, Measured] = field(default_factory=dict)  # The key is a `settings_key`.


def read_spending(folder: Path) -> Spending:
    with _opened_to_read(folder) as database:
        return _spending(database, folder) if database else Spending()


def read_possibly_billed(folder: Path) -> int:
    """The picodollars, among those charged, of attempts that brought no answer and count at their worst case."""
    query = "SELECT coalesce(sum(charged), 0) FROM attempts WHERE outcome IS NULL OR outcome IN ('failed', 'lost')"
    with _opened_to_read(folder) as database:
        return int(database.execute(query).fetchone()[0]) if database else 0


@contextmanager
def _opened_to_read(folder: Path) -> Iterator[sqlite3.Connection | None]:
    """Yields None if there is no ledger yet. It needs no lock, and creates nothing."""
    if not (folder / "ledger.db").exists():
        yield None
        return
    with _readable(folder), closing(sqlite3.connect(folder / "ledger.db", timeout=60)) as database:
        yield database if _version(database) else None


@contextmanager
def _readable(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{folder / 'ledger.db'} cannot be used ({error}), so what has been spent is unknown; restore it, or move "
            "its folder away and lower gateway.ceiling_usd by what audit.jsonl adds up to"
        ) from None


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _spending(database: sqlite3.Connection, folder: Path) -> Spending:
    require_format(_version(database), FORMAT_VERSION, folder / "ledger.db")
    (charged,) = database.execute("SELECT coalesce(sum(charged), 0) FROM attempts").fetchone()
    totals = database.execute(
        "SELECT settings, count(*), sum(request_bytes), sum(input_tokens), sum(output_tokens) FROM attempts "
        "WHERE input_tokens IS NOT NULL GROUP BY settings"
    )
    return Spending(charged, {settings: Measured(*sums) for settings, *sums in totals})


class SpendLedger:
    """Also writes the audit log. Only the holder of the workspace's spend lock may open it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with _readable(folder):
            self._database = sqlite3.connect(folder / "ledger.db", isolation_level=None, timeout=60)
            self._database.execute("PRAGMA journal_mode = WAL")
            if not _version(self._database):
                self._database.executescript(_SCHEMA)
            self.spending = _spending(self._database, folder)
        self._audit = (folder / "audit.jsonl").open("a+b", buffering=0)
        self._settle_leftovers()

    def recent(self, provider: str, model: str | None, seconds: float) -> list[tuple[float, int]]:
        """The least age and the tokens of attempts that may have reached the server that lately, oldest first."""
        now = datetime.now(UTC)
        since = (now - timedelta(seconds=seconds + _ARRIVES_WITHIN_S)).isoformat(timespec="milliseconds")
        rows = self._database.execute(
            "SELECT started_at, coalesce(input_tokens + output_tokens, request_bytes) FROM attempts "
            "WHERE started_at > ? AND provider = ? AND model = coalesce(?, model) ORDER BY started_at",
            (since, provider, model),
        )
        ages = (((now - datetime.fromisoformat(started)).total_seconds(), tokens) for started, tokens in rows)
        return [(max(age - _ARRIVES_WITHIN_S, 0), tokens) for age, tokens in ages]

    def reserve(self, call: Call, amount: int) -> int:
        """Returns the attempt's number, once the amount is on disk."""
        provider, now = call.provider, datetime.now(UTC).isoformat(timespec="milliseconds")
        self._database.execute("PRAGMA synchronous = FULL")
        attempt = self._database.execute(
            "INSERT INTO attempts (started_at, provider, model, settings, cache_key, request_bytes, reserved, charged) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (now, provider.name, provider.model, settings_key(provider), call.key, call.size, amount, amount),
        ).lastrowid
        assert attempt is not None
        self.spending.charged += amount
        return attempt

    def settle(self, attempt: int, charged: int, outcome: str, answer: Answer | None = None, **details: Any) -> None:
        usage = answer.usage if answer and answer.usage.prompt and answer.usage.output else None
        tokens = (usage.prompt, usage.output) if usage else (None, None)
        started_at, provider, model, settings, key, size, reserved = self._database.execute(
            "SELECT started_at, provider, model, settings, cache_key, request_bytes, reserved FROM attempts "
            "WHERE id = ?",
            (attempt,),
        ).fetchone()
        row = {
            "format_version": FORMAT_VERSION, "attempt": attempt, "started_at": started_at, "provider": provider,
            "model": model, "cache_key": key, "outcome": outcome, "reserved_usd": reserved / PICO,
            "charged_usd": charged / PICO, **details,
        }  # fmt: skip
        if answer:
            row |= {"returned_model": answer.model, "request_id": answer.request_id, "stop": answer.stop}
            row |= {"usage": asdict(answer.usage), "latency_s": answer.latency_s}
        self._audit.write(json.dumps(row).encode() + b"\n")
        self._record(attempt, charged, outcome, *tokens)
        self.spending.charged += charged - reserved
        if usage:
            before = self.spending.measured.get(settings, Measured())
            self.spending.measured[settings] = Measured(
                before.answers + 1,
                before.request_bytes + size,
                before.input_tokens + usage.prompt,
                before.output_tokens + usage.output,
            )

    def close(self) -> None:
        self._audit.close()
        self._database.close()

    def _record(self, attempt: int, charged: int, outcome: str, *tokens: int | None) -> None:
        """Does not wait for the disk: if a power cut undoes this, the reservation stands."""
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute(
            "UPDATE attempts SET charged = ?, outcome = ?, input_tokens = ?, output_tokens = ? WHERE id = ?",
            (charged, outcome, *tokens, attempt),
        )

    def _settle_leftovers(self) -> None:
        """Settles what a killed process left open. The audit log is written first, so it may be one row ahead."""
        self._audit.seek(max(self._audit.seek(0, os.SEEK_END) - 2**16, 0))
        *rows, fragment = self._audit.read().split(b"\n")
        self._audit.truncate(self._audit.tell() - len(fragment))
        try:
            last = json.loads(rows[-1])
        except (IndexError, ValueError):
            last = {}
        for attempt, reserved in self._database.execute(
            "SELECT id, reserved FROM attempts WHERE outcome IS NULL"
        ).fetchall():
            if attempt == last.get("attempt"):
                charged = round(last["charged_usd"] * PICO)
                self._record(attempt, charged, last["outcome"], None, None)
                self.spending.charged += charged - reserved
            else:
                self.settle(attempt, reserved, "lost", error="the process ended while this was in flight")
