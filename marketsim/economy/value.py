"""The hidden state of an asset, and the values and dividends that follow from it."""

import math
from dataclasses import dataclass

from marketsim.config.assets import StatedAsset
from marketsim.config.market import Market, Value, ValueFile
from marketsim.streams import Stream

COMMON = -1  # The slot of the draws that all assets share.
_VOLATILITY = -2  # The slot of the draws that make volatility cluster.
# With this cap, no value that the settings allow can fall below the smallest float in a long turbulent stretch.
MAX_VOLATILITY_FACTOR = 6.0


@dataclass(frozen=True)
class ValuePath:
    """One entry per tick, in currency, before any shock."""

    value: list[float]
    public_value: list[float]
    dividend: list[float]
    announced_jumps: list[tuple[int, float]]  # Each is a tick and a relative change.
    final_payment: float | None  # What a lot pays after the last tick, if the asset ends there.


def value_path(market: Market, seed: int, asset: int) -> ValuePath:
    kind = market.asset
    return _stated_path(kind, seed, asset) if isinstance(kind, StatedAsset) else _endless_path(market, seed, asset)


def _stated_path(kind: StatedAsset, seed: int, asset: int) -> ValuePath:
    market, stated, draws = kind.market, kind.stated_payments, Stream(seed, "dividends")
    value = [worth for worth in kind.period_values() for _ in range(market.period_ticks)]
    paid = [0.0] * (market.ticks + 1)
    for tick in range(market.period_ticks, market.ticks + 1, market.period_ticks):
        paid[tick] = stated.dividends[draws.at(asset, tick).below(len(stated.dividends))]
    return ValuePath(
        value, list(value), paid[:-1], [], None if stated.periods is None else paid[-1] + stated.redemption
    )


def _endless_path(market: Market, seed: int, asset: int) -> ValuePath:
    """A lot pays the interest on a martingale, so just after a payment it is worth the martingale itself.

    Whatever is not announced becomes public after one fixed lag. Reports on fixed dates would give fresher news to
    whoever decides on those dates.
    """
    process = market.value
    moves, jumps, payouts = Stream(seed, "value"), Stream(seed, "jumps"), Stream(seed, "dividends")
    rate, growth, period_ticks = market.period_interest, 1 + market.interest_per_tick, market.period_ticks
    common, own = math.sqrt(process.correlation), math.sqrt(1 - process.correlation)
    state, lag = market.initial_value, market.report_lag_ticks
    path = ValuePath([state], [state], [0.0], [], None)
    unannounced = [1.0]  # For each tick, the product of all moves so far that had no headline.
    factors = volatility_factors(process, seed, market.ticks)
    for tick in range(1, market.ticks):
        move = 1.0
        if process.file:
            jump = _row_change(process.file, tick)
            announced = jump != 1 and jumps.at(asset, tick).chance(process.announced_share)
        else:
            normal = common * moves.at(COMMON, tick).normal() + own * moves.at(asset, tick).normal()
            move = _mean_one(factors[tick] * process.volatility_bp / 1e4, normal)
            jump, announced = _jump(process, jumps, asset, tick, common)
        state = state * move * jump
        unannounced.append(unannounced[-1] * move * (1.0 if announced else jump))
        known = state * (unannounced[max(tick - lag, 0)] / unannounced[tick])
        if announced:
            path.announced_jumps.append((tick, jump - 1))
        dividend, since_payment = 0.0, tick % period_ticks
        if since_payment == 0:
            dividend = rate * state * _mean_one(process.dividend_noise, payouts.at(asset, tick).normal())
        accrual = growth**since_payment
        path.value.append(state * accrual)
        path.public_value.append(known * accrual)
        path.dividend.append(dividend)
    return path


def volatility_factors(process: Value, seed: int, ticks: int) -> list[float]:
    """What multiplies `volatility_bp` in each tick. Its log is a stationary AR(1), and its mean square is 1.

    All assets share it, which keeps their correlation, and it is independent of the moves, which keeps the martingale.
    """
    log_sd = process.clustering
    if not log_sd:
        return [1.0] * ticks
    draws, kept = Stream(seed, "value"), math.exp(-math.log(2.0) / process.clustering_half_life_ticks)
    renewed, level = math.sqrt(1.0 - kept * kept), draws.at(_VOLATILITY, -1).normal()
    factors = []
    for tick in range(ticks):
        level = kept * level + renewed * draws.at(_VOLATILITY, tick).normal()
        factors.append(min(math.exp(log_sd * (level - log_sd)), MAX_VOLATILITY_FACTOR))
    return factors


def _row_change(file: ValueFile, tick: int) -> float:
    """A row holds until the next one starts: a line between them would give the later row away."""
    row, since = divmod(tick, file.ticks_per_row)
    return 1.0 if since else file.levels[row] / file.levels[row - 1]


def _jump(process: Value, jumps: Stream, asset: int, tick: int, common: float) -> tuple[float, bool]:
    # Two assets both take the common draw with probability common ** 2, which is their correlation.
    if jumps.at(asset, tick).chance(common):
        jumps.at(COMMON, tick)
    if not jumps.chance(process.jump_probability):
        return 1.0, False
    return _mean_one(process.jump_bp / 1e4, jumps.normal()), jumps.chance(process.announced_share)


def _mean_one(log_sd: float, normal: float) -> float:
    return math.exp(log_sd * normal - log_sd * log_sd / 2)
