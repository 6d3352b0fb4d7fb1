"""Slots, which are drawn from the seed alone, and the order in which they are replaced."""

from dataclasses import dataclass

from marketsim.config.population import Population
from marketsim.config.run import RunConfig
from marketsim.llm.trader import Role
from marketsim.streams import Stream


@dataclass(frozen=True)
class Slot:
    number: int
    type: str
    style: float
    lots: int
    latency_ticks: int
    signal_error_bp: float
    leverage: float
    cash: float | None = None  # For each asset; None for as much as its lots are worth.


def draw_slots(population: Population, seed: int) -> list[Slot]:
    draws = Stream(seed, "slots")
    numbers = iter(_shuffled(list(range(population.size)), Stream(seed, "types")))
    slots = []
    for name, count in population.counts().items():
        kind = population.types[name]
        for rank in range(count):
            number = next(numbers)
            draws.at(number, 0)
            lots = max(round(draws.lognormal(kind.endowment_lots, population.endowment_log_sd)), 1)
            slow = draws.chance(population.slow_share) and not kind.maker
            error_bp = population.signal_error_bp * (0.5 + draws.uniform())
            latency = population.slow_latency_ticks if slow else 0
            cash = None
            if population.endowments:
                fixed = population.endowments[number % len(population.endowments)]
                lots, cash = fixed.lots, fixed.cash
            slots.append(Slot(number, name, 0.5 + (rank + 0.5) / count, lots, latency, error_bp, kind.leverage, cash))
    return sorted(slots, key=lambda slot: slot.number)


def replacements(config: RunConfig, slots: list[Slot], seed: int) -> dict[int, Role]:
    """The first slots of one queue, so a smaller share's slots, batches and personas are among a larger one's."""
    if not config.replaced_count:
        return {}
    draws = Stream(seed, "replacement")
    places = []
    for name, kind in config.population.types.items():
        if config.llm.replace_makers or not kind.maker:
            members = _shuffled([slot.number for slot in slots if slot.type == name], draws)
            # Spacing each type evenly along the queue keeps every prefix close to the population's mix.
            offset = draws.at(members[0], 1).uniform() if members else 0
            places += [((rank + offset) / len(members), number) for rank, number in enumerate(members)]

    names, cohorts = sorted(config.prompt.personas), _mixed_cohorts(config, seed)
    chosen = {}
    for rank, (_, number) in enumerate(sorted(places)[: config.replaced_count]):
        hand, card = divmod(rank, len(names))
        persona = names[_shuffled(list(range(len(names))), Stream(seed, "personas"), hand)[card]]
        chosen[number] = Role(rank % config.llm.batches, persona if config.calls_model else None, cohorts[rank])
    return dict(sorted(chosen.items()))


def _mixed_cohorts(config: RunConfig, seed: int) -> list[str | None]:
    """Dealt in turn, two equal cohorts would each have batches of their own. Shuffling each hand mixes them."""
    dealt, hand = config.cohort_by_rank(), config.llm.batches
    draws = Stream(seed, "cohorts")
    return [dealt[rank] for rank in sorted(range(len(dealt)), key=lambda n: (n // hand, draws.at(n, 0).bits()))]


def _shuffled(numbers: list[int], draws: Stream, turn: int = 0) -> list[int]:
    return sorted(numbers, key=lambda number: draws.at(number, turn).bits())
