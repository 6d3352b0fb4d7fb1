import math
import os
import subprocess
import sys

import pytest

from marketsim import BUY, SELL, Intent, limit, market_order

from support.market import account, holdings, market_with, only, reasons, send


@pytest.mark.parametrize(
    ("intent", "reason"),
    [
        (limit(BUY, 10**8, 10**9), "insufficient_cash"),
        (limit(BUY, 10**9, 10**9), "insufficient_cash"),
        (limit(BUY, 2, 51), "insufficient_cash"),
        (market_order(BUY, 1), "insufficient_cash"),
        (limit(SELL, 6, 100), "insufficient_lots"),
        (market_order(SELL, 1), "no_liquidity"),
        (limit(BUY, 0, 10), "bad_lots"),
        (limit(BUY, -1, 10), "bad_lots"),
        (limit(BUY, 10**30, 10), "bad_lots"),
        *[(limit(SELL, 1, price), "bad_price") for price in (0, -1, 0.5, 1e30, math.nan, math.inf)],
        (limit(BUY, 1, 10, ttl_ticks=-1), "bad_order"),
        (Intent(7, BUY, 1, 10.0, 0), "bad_order"),
    ],
)
def test_a_rejection_has_a_reason_and_moves_nothing(intent, reason):
    exchange = market_with(asks={101: [5]}, cash=100, lots=5)
    happened = send(exchange, intent)
    assert reasons("reject", happened) == [reason]
    assert only("accept", happened) == []
    assert (holdings(exchange), list(account(exchange).resting)) == ((100, 5), [])


def test_what_is_reserved_cannot_be_promised_again():
    exchange = market_with(cash=100, lots=5)
    happened = send(exchange, limit(BUY, 1, 60), limit(BUY, 1, 60), limit(SELL, 3, 110), limit(SELL, 3, 110))
    assert reasons("reject", happened) == ["insufficient_cash", "insufficient_lots"]


HUGE_BUY = """
import marketsim
from marketsim.exchange import engine, events, orders

for cash_per_step in (1, 10_000):
    exchange = engine.Exchange(orders.Rules(cash_per_step), 1, [100], 0)
    exchange.ledger.endow(0, 100 * cash_per_step, 0)
    exchange.submit(0, orders.Order(orders.LIMIT, orders.BUY, 10**8, 10**9))
    exchange.close_tick()
    last = memoryview(exchange.log.event_bytes()).cast("q")[-len(events.EVENT_COLUMNS):]
    print(events.KINDS[last[1]], events.REASONS[last[-1]])
print(engine.__file__.endswith(".py") != marketsim.COMPILED, marketsim.COMPILED)
"""


@pytest.mark.parametrize("uncompiled", ["0", "1"])
def test_a_buy_that_overflows_64_bits_is_rejected_compiled_or_not(uncompiled):
    environment = {**os.environ, "MARKETSIM_UNCOMPILED": uncompiled}
    done = subprocess.run([sys.executable, "-c", HUGE_BUY], env=environment, capture_output=True, text=True, check=True)
    *verdicts, mode = done.stdout.splitlines()
    assert verdicts == ["reject insufficient_cash"] * 2
    assert mode.startswith("True False" if uncompiled == "1" else "True")
