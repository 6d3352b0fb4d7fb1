import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import marketsim
from marketsim import BUY, SELL, limit
from marketsim.errors import ConservationError
from marketsim.exchange.audit import check_identities
from marketsim.exchange.orders import LIMIT, Order

from support.market import OTHER, account, market_with, send

ONE_TRADE = """
from marketsim.exchange.audit import check_identities
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BUY, LIMIT, SELL, Order, Rules

exchange = Exchange(Rules(taker_fee_ppm=10_000), 2, [100], 0)
for slot, side in enumerate((BUY, SELL)):
    exchange.ledger.endow(slot, 1000, 10)
    exchange.submit(slot, Order(LIMIT, side, 5, 100))
exchange.close_tick()
check_identities(exchange)
"""


@pytest.mark.parametrize(
    ("line", "broken", "failure"),
    [
        ("self.exchange_cash += fee", "self.exchange_cash += fee + 0", None),
        ("self.exchange_cash += fee", "pass", "cash sums to"),
        ("-signed(order.side, lots * price * self.rules.cash_per_step)", "-lots * price", "cash sums to"),
        ("order.asset, signed(order.side, lots)", "order.asset, lots", "lots of asset 0 sum to"),
        ("account.offer(order.asset, lots)", "account.offer(order.asset, abs(lots))", "reservat"),
    ],
)
def test_a_broken_line_of_settlement_is_caught(tmp_path, line, broken, failure):
    """Compiled classes ignore monkeypatching, so this edits a copy of the source and runs that."""
    package = Path(marketsim.__file__).parent
    shutil.copytree(package, tmp_path / "marketsim", ignore=shutil.ignore_patterns("*.so", "*.pyd", "__pycache__"))
    ledger = tmp_path / "marketsim/exchange/ledger.py"
    source = ledger.read_text()
    assert source.count(line) == 1
    ledger.write_text(source.replace(line, broken))
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", ONE_TRADE], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    if failure is None:
        assert (done.returncode, done.stderr) == (0, "")
    else:
        assert "ConservationError" in done.stderr
        assert failure in done.stderr.splitlines()[-1]


def test_a_crossed_book_is_caught():
    exchange = market_with(asks={100: [5]})
    exchange.venues[0].bids.add(Order(LIMIT, BUY, 1, 100))
    with pytest.raises(ConservationError, match="crossed"):
        check_identities(exchange)


def test_a_reservation_without_an_order_is_caught():
    exchange = market_with(lots=5)
    send(exchange, limit(SELL, 5, 100))
    account(exchange).reserved_cash += 1
    with pytest.raises(ConservationError, match="reservations of slot 0"):
        check_identities(exchange)


def test_a_loan_that_the_bank_does_not_watch_is_caught():
    exchange = market_with(cash=0)
    account(exchange).add_cash(-1)
    account(exchange, OTHER).add_cash(1)
    with pytest.raises(ConservationError, match="margin review"):
        check_identities(exchange)
