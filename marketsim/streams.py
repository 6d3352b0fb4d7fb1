"""Keyed random draws: each is a function of (seed, stream name, slot, tick, n) and of nothing else."""

import math
import operator
import zlib
from typing import Final, SupportsIndex

from mypy_extensions import i64

# splitmix64's constants, as signed 64-bit integers.
_GOLDEN: Final[i64] = -7046029254386353131
_MIX_1: Final[i64] = -4658895280553007687
_MIX_2: Final[i64] = -7723592293110705685
_MASK: Final = (1 << 64) - 1


def _double(number: i64) -> i64:
    return number + number


_WRAPS: Final = _double(1 << 62) < 0  # Compiled integers wrap at 64 bits; Python's need a mask.


def _mix_masked(state: int, step: int) -> int:
    z = (state + step * int(_GOLDEN)) & _MASK
    z = ((z ^ (z >> 30)) * int(_MIX_1)) & _MASK
    z = ((z ^ (z >> 27)) * int(_MIX_2)) & _MASK
    return z ^ (z >> 31)


def _mix(state: i64, step: i64) -> i64:
    """The `step`-th output of splitmix64 started at `state`."""
    if not _WRAPS:
        return _mix_masked(state, step)
    z = state + step * _GOLDEN
    z = (z ^ ((z >> 30) & 0x3FFFFFFFF)) * _MIX_1
    z = (z ^ ((z >> 27) & 0x1FFFFFFFFF)) * _MIX_2
    return z ^ ((z >> 31) & 0x1FFFFFFFF)


class Stream:
    """Draws for one purpose. `at` moves to a slot and tick; the draws that follow are numbered from there."""

    def __init__(self, seed: int, name: str) -> None:
        self._root: i64 = _mix(_mix(seed, 1), zlib.crc32(name.encode()))
        self._key: i64 = self._root
        self._n: i64 = 0

    def __getnewargs__(self) -> tuple[int, str]:
        """Without this, a compiled class cannot be copied or pickled. The state that is then restored overrides it."""
        return 0, ""

    def at(self, slot: i64, tick: i64) -> "Stream":
        self._key = _mix(_mix(self._root, slot), tick)
        self._n = 0
        return self

    def bits(self) -> int:
        """52 random bits."""
        return int(self._bits())

    def _bits(self) -> i64:
        self._n += 1
        return (_mix(self._key, self._n) >> 12) & 0xFFFFFFFFFFFFF

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        return (float(self._bits()) + 0.5) / 4503599627370496.0

    def chance(self, probability: float) -> bool:
        return self.uniform() < float(probability)

    def below(self, count: SupportsIndex) -> int:
        """One of 0 to count - 1."""
        return self.bits() % operator.index(count)

    def exponential(self) -> float:
        """With mean 1."""
        return -math.log(self.uniform())

    def normal(self) -> float:
        """With mean 0 and standard deviation 1."""
        radius = math.sqrt(2.0 * self.exponential())
        return radius * math.cos(2.0 * math.pi * self.uniform())

    def lognormal(self, median: float, log_sd: float) -> float:
        return float(median) * math.exp(float(log_sd) * self.normal())
