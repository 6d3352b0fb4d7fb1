"""Slots, which are drawn from the seed alone."""

from typing import Any

import numpy as np
from librt.strings import BytesWriter, read_i64_le, write_i64_le
from mypy_extensions import i64, mypyc_attr

from marketsim.config.population import Population
from marketsim.streams import Stream


@mypyc_attr(acyclic=True)
class Slot:
    def __init__(self, number: i64) -> None:
        self.number = number
        self.type = ""
        self.style = 1.0
        self.lots = 0
        self.cash: float | None = None  # For each asset; None for `cash_to_lots` times what its lots cost.
        self.cash_to_lots = 1.0
        self.latency_ticks = 0
        self.signal_error_bp = 0.0
        self.leverage = 1.0


def draw_slots(population: Population, seed: int) -> list[Slot]:
    size: int = population.size
    draws, slots = Stream(seed, "slots"), [Slot(number) for number in range(size)]
    keys, types = BytesWriter(), Stream(seed, "types")
    for slot in slots:
        write_i64_le(keys, types.at(slot.number, 0).bits())
    numbers: bytes = _ascending(keys).astype("<i8").tobytes()  # What `shuffled` would give, without an object for each.
    dealt = 0
    log_sd: float = population.endowment_log_sd
    slow_share: float = population.slow_share
    slow_ticks: int = population.slow_latency_ticks
    error_bp: float = population.signal_error_bp
    for name, count in population.counts().items():
        kind = population.types[name]
        median_lots, maker, leverage = float(kind.endowment_lots), kind.maker, kind.leverage
        loan: float | None = kind.opening_loan
        for rank in range(count):
            slot = slots[read_i64_le(numbers, 8 * (dealt + rank))]
            draws.at(slot.number, 0)
            slot.type, slot.style, slot.leverage = name, 0.5 + (float(rank) + 0.5) / float(count), leverage
            slot.lots = max(int(draws.lognormal(median_lots, log_sd) + 0.5), 1)
            if loan is not None:
                slot.cash_to_lots = 1.0 / (1.0 + (leverage - 1.0) * min(loan * slot.style, 1.0)) - 1.0
            slot.latency_ticks = slow_ticks if draws.chance(slow_share) and not maker else 0
            slot.signal_error_bp = error_bp * (0.5 + draws.uniform())
        dealt += count
    for place, fixed in enumerate(population.endowments):
        for slot in slots[place :: len(population.endowments)]:
            slot.lots, slot.cash = fixed.lots, fixed.cash
    return slots


def shuffled(numbers: list[int], draws: Stream, turn: int = 0) -> list[int]:
    """In the order of each number's own draw, so that leaving some out does not move the others."""
    keys = BytesWriter()
    for number in numbers:
        write_i64_le(keys, draws.at(number, turn).bits())
    order: list[int] = _ascending(keys).tolist()
    return [numbers[place] for place in order]


def _ascending(keys: BytesWriter) -> Any:
    return np.argsort(np.frombuffer(keys.getvalue(), "<i8"))
