import ast
from pathlib import Path

import pandas as pd
import pytest

from marketsim import BUY, SELL, limit, market_order, replayer
from marketsim.replayer import ReplayError, rebuild

from support.market import assert_log_rebuilds, log_of, market_with, send


@pytest.fixture
def exchange():
    exchange = market_with(bids={98: [5]}, asks={100: [4], 103: [5]}, lots=3, taker_fee_ppm=10_000)
    send(exchange, limit(BUY, 10, 101, ttl_ticks=1))
    exchange.ledger.pay_interest(1_000_000, 0, 0)
    exchange.ledger.pay_dividend(0, 2)
    send(exchange, market_order(SELL, 1), limit(BUY, 2, 98), limit(SELL, 2, 102))
    return exchange


def test_it_imports_nothing_from_marketsim():
    nodes = list(ast.walk(ast.parse(Path(replayer.__file__).read_text())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += ["." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)]
    assert sorted(names) == ["dataclasses", "pandas", "typing"]


def test_it_rebuilds_balances_and_the_queue(exchange):
    state = rebuild(log_of(exchange), 1)
    # 10,000 - 404 for four lots + 9 of interest + 14 of dividends + 97 for one lot.
    assert state.balances[2] == (0, 9716, (6,), 198, (2,), False)
    assert [(order.side, order.price, order.slot, order.lots) for order in state.orders] == [
        (BUY, 98, 2, 4),
        (BUY, 98, 0, 2),
        (SELL, 102, 0, 2),
        (SELL, 103, 2, 5),
    ]
    assert_log_rebuilds(exchange)


def test_it_reads_the_log_as_it_is_saved(exchange, tmp_path):
    log_of(exchange).to_parquet(tmp_path / "events.parquet")
    assert rebuild(pd.read_parquet(tmp_path / "events.parquet"), 1) == rebuild(log_of(exchange), 1)


@pytest.mark.parametrize(
    ("kind", "column", "change", "problem"),
    [
        ("trade", "price", 1, "resting price"),
        ("trade", "price", -1, "limit"),
        ("trade", "lots", 1, "more than an order has left"),
        ("trade", "slot", 1, "another's order"),
        ("trade", "order", 99, "not in the book"),
        ("trade", "side", -1, "auction's price"),
        ("trade", "tick", 1, "not the one that is open"),
        ("accept", "price", 1, "differs from the order that was sent"),
        ("expire", "lots", -1, "lots that its order has left"),
        ("dividend", "detail", 1, "balances earn"),
        ("interest", "cash", 1, "balances earn"),
    ],
)
def test_a_changed_event_is_named(exchange, kind, column, change, problem):
    log = log_of(exchange)
    seq = log.index[log["kind"] == kind][0]
    log.loc[seq, column] += change
    with pytest.raises(ReplayError, match=rf"event seq {seq} \({kind}, .*{problem}"):
        rebuild(log, 1)


def test_a_missing_event_is_named(exchange):
    with pytest.raises(ReplayError, match=r"event seq 8 .* seq 7 should"):
        rebuild(log_of(exchange).drop(index=7), 1)


def test_a_log_without_rows_or_a_column_is_refused(exchange):
    with pytest.raises(ReplayError, match="empty"):
        rebuild(log_of(exchange)[:0], 1)
    with pytest.raises(ReplayError, match="no column lots"):
        rebuild(log_of(exchange).drop(columns="lots"), 1)
