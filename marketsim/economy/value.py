"""The hidden state of an asset, and the values and dividends that follow from it."""

import math
from dataclasses import dataclass

from marketsim.config.market import Market, Value
from marketsim.streams import Stream

COMMON = -1  # The slot of the draws that all assets share.


@dataclass(frozen=True)
class ValuePath:
    """One entry per tick, in currency, before any shock."""

    value: list[float]
    public_value: list[float]
    dividend: list[float]
    announced_jumps: list[tuple[int, float]]  # Tick and relative change.


def value_path(market: Market, seed: int, asset: int) -> ValuePath:
    """A lot pays the interest on a martingale, so just after a payment it is worth the martingale itself."""
    process = market.value
    moves, jumps, payouts = Stream(seed, "value"), Stream(seed, "jumps"), Stream(seed, "dividends")
    rate = market.period_rate(market.interest_per_tick)
    common, own = math.sqrt(process.correlation), math.sqrt(1 - process.correlation)
    state = known = process.initial
    path = ValuePath([state], [known], [0.0], [])
    for tick in range(1, market.ticks):
        move = common * moves.at(COMMON, tick).normal() + own * moves.at(asset, tick).normal()
        state *= _mean_one(process.volatility_bp / 1e4, move)
        jump, announced = _jump(process, jumps, asset, tick, common)
        state *= jump
        if announced:
            known *= jump
            path.announced_jumps.append((tick, jump - 1))
        dividend, since_payment = 0.0, tick % market.period_ticks
        if since_payment == 0:
            known = state
            dividend = rate * state * _mean_one(process.dividend_noise, payouts.at(asset, tick).normal())
        accrual = (1 + market.interest_per_tick) ** since_payment
        path.value.append(state * accrual)
        path.public_value.append(known * accrual)
        path.dividend.append(dividend)
    return path


def _jump(process: Value, jumps: Stream, asset: int, tick: int, common: float) -> tuple[float, bool]:
    # Two assets both take the common draw with probability common ** 2, which is their correlation.
    if jumps.at(asset, tick).chance(common):
        jumps.at(COMMON, tick)
    if not jumps.chance(process.jump_probability):
        return 1.0, False
    return _mean_one(process.jump_bp / 1e4, jumps.normal()), jumps.chance(process.announced_share)


def _mean_one(log_sd: float, normal: float) -> float:
    return math.exp(log_sd * normal - log_sd * log_sd / 2)
