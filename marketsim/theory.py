"""Checks of the economy and the exchange against results that are known in advance: `python -m marketsim.theory`."""

import math
import statistics
import sys
from itertools import pairwise
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

from marketsim.api import load_config
from marketsim.config.run import as_order_book
from marketsim.economy.value import value_path
from marketsim.exchange.engine import Exchange
from marketsim.exchange.orders import BUY, LIMIT, MARKET, SELL, Order, Rules
from marketsim.streams import Stream

SEED = 1
STANDARD_ERRORS = 3


class Check(NamedTuple):
    name: str
    expected: float
    found: float
    tolerance: float
    passed: bool


def theory_checks() -> list[Check]:
    return [discounted_dividends(), auction_against_search(), linear_demand(), roll_spread()]


def discounted_dividends(paths: int = 1000) -> Check:
    """`value` in the middle of a period against the dividends that follow it, with no terminal value added.

    Interest is high and periods are short, so that 1,000 ticks leave out only 0.005% of the sum and the interest
    accrued in `value` (3%) is far above the Monte Carlo error.
    """
    start = 3
    # Value does not depend on the price step; a coarse one keeps this much interest within the ledger's limits.
    settings = "ticks=1004", "period_ticks=5", "interest_per_tick=0.01", "price_step=1"
    market = as_order_book(load_config(*(f"market.{setting}" for setting in settings)).run).market
    discounts = [(1 + market.interest_per_tick) ** -wait for wait in range(1, market.ticks - start)]
    values, sums = [], []
    for seed in range(paths):
        path = value_path(market, seed, 0)
        values.append(path.value[start])
        sums.append(
            math.fsum(paid * factor for paid, factor in zip(path.dividend[start + 1 :], discounts, strict=True))
        )
    error = statistics.stdev(total - value for total, value in zip(sums, values, strict=True)) / math.sqrt(paths)
    name = f"Mean discounted dividends of {paths} paths equal value"
    return _check(name, statistics.fmean(values), statistics.fmean(sums), STANDARD_ERRORS * error)


def auction_against_search(books: int = 1000) -> Check:
    draws, agreed = Stream(SEED, "books"), 0
    for book in range(books):
        draws.at(book, 0)
        width, last_price = 2 + draws.below(40), 90 + draws.below(60)
        orders = [
            (BUY if draws.chance(0.5) else SELL, 1 + draws.below(9), 100 + draws.below(width))
            for _ in range(2 + draws.below(25))
        ]
        agreed += _auction([[order] for order in orders], last_price) == _search(orders, last_price)
    return _check(
        "Random books on which the auction's price and volume equal a search of every price", books, agreed, 0
    )


def linear_demand(markets: int = 200) -> Check:
    """Trader i wants slope_i * (valuation_i - price) lots, so demand sums to zero at the slope-weighted valuation."""
    draws, worst = Stream(SEED, "schedules"), 0.0
    for market in range(markets):
        draws.at(market, 0)
        traders = [(1 + draws.below(5), 980 + draws.below(41)) for _ in range(10)]
        ladders = [
            [(BUY if price < valuation else SELL, slope, price) for price in range(975, 1026) if price != valuation]
            for slope, valuation in traders
        ]
        root = sum(slope * valuation for slope, valuation in traders) / sum(slope for slope, _ in traders)
        price, _ = _auction(ladders, last_price=900)
        worst = max(worst, abs(price - root))
    return _check(f"Largest distance of {markets} auctions from the root of linear demand, in price steps", 0, worst, 1)


def roll_spread(trades: int = 40_000, spread: int = 20) -> Check:
    """Roll's estimator is twice the root of minus the covariance of successive price changes."""
    maker, taker, value = 0, 1, 10_000
    exchange = _funded(Rules(), 2, value)
    exchange.open_tick(0)
    for side in (BUY, SELL):
        exchange.submit(maker, Order(LIMIT, side, trades, value - side * spread // 2))
    exchange.close_tick()
    draws, prices = Stream(SEED, "sides"), []
    for tick in range(1, trades + 1):
        exchange.open_tick(tick)
        exchange.submit(taker, Order(MARKET, BUY if draws.at(taker, tick).chance(0.5) else SELL, 1))
        exchange.close_tick()
        prices.append(exchange.venues[0].last_price)
    changes = [after - before for before, after in pairwise(prices)]
    estimate = 2 * math.sqrt(max(-statistics.covariance(changes[:-1], changes[1:]), 0))
    # The covariance has variance 5 (spread / 2) ** 4 / trades, and the root halves its relative error.
    error = spread * math.sqrt(5 / trades) / 2
    name = f"Roll's estimate of the spread from {trades} trades, in price steps"
    return _check(name, spread, estimate, STANDARD_ERRORS * error)


def _auction(orders_by_slot: list[list[tuple[int, int, int]]], last_price: int) -> tuple[int, int]:
    """The price and volume at which the exchange clears these limit orders, each a side, lots and a price."""
    exchange = _funded(Rules(auction_every_ticks=1), len(orders_by_slot), last_price)
    exchange.open_tick(0)
    for slot, orders in enumerate(orders_by_slot):
        for side, lots, price in orders:
            exchange.submit(slot, Order(LIMIT, side, lots, price))
    exchange.close_tick()
    return exchange.venues[0].last_price, exchange.venues[0].volume


def _search(orders: list[tuple[int, int, int]], last_price: int) -> tuple[int, int]:
    def merit(price: int) -> tuple[int, int, int]:
        demand = sum(lots for side, lots, limit in orders if side == BUY and limit >= price)
        supply = sum(lots for side, lots, limit in orders if side == SELL and limit <= price)
        return min(demand, supply), -abs(demand - supply), -abs(price - last_price)

    price = max(range(80, 160), key=merit)
    volume = merit(price)[0]
    return price if volume else last_price, volume


def _funded(rules: Rules, slots: int, price: int) -> Exchange:
    exchange = Exchange(rules, slots, [price], SEED)
    for slot in range(slots):
        exchange.ledger.endow(slot, 10**12, 10**6)
    return exchange


def _check(name: str, expected: float, found: float, tolerance: float) -> Check:
    return Check(name, expected, found, tolerance, abs(found - expected) <= tolerance)


def main() -> int:
    checks = theory_checks()
    table = Table("Check", "Expected", "Found", "Tolerance", "Result")
    for check in checks:
        numbers = (f"{number:.5g}" for number in (check.expected, check.found, check.tolerance))
        table.add_row(check.name, *numbers, "passed" if check.passed else "FAILED")
    Console().print(table)
    return 0 if all(check.passed for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
