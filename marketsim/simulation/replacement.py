"""The order in which slots are replaced, and what each is dealt."""

from marketsim.config.run import RunConfig
from marketsim.llm.trader import Role
from marketsim.simulation.slots import Slot, shuffled
from marketsim.streams import Stream


def replacements(config: RunConfig, slots: list[Slot], seed: int) -> dict[int, Role]:
    """The first slots of one queue, so a smaller share's slots, batches and personas are among a larger one's."""
    if not config.replaced_count:
        return {}
    draws = Stream(seed, "replacement")
    places = []
    for name, kind in config.population.types.items():
        if config.llm.replace_makers or not kind.maker:
            members = shuffled([slot.number for slot in slots if slot.type == name], draws)
            # Spacing each type evenly along the queue keeps every prefix close to the population's mix.
            offset = draws.at(members[0], 1).uniform() if members else 0
            places += [((rank + offset) / len(members), number) for rank, number in enumerate(members)]

    names, cohorts = sorted(config.prompt.personas), _mixed_cohorts(config, seed)
    chosen = {}
    for rank, (_, number) in enumerate(sorted(places)[: config.replaced_count]):
        hand, card = divmod(rank, len(names))
        persona = names[shuffled(list(range(len(names))), Stream(seed, "personas"), hand)[card]]
        chosen[number] = Role(rank % config.llm.batches, persona if config.calls_model else None, cohorts[rank])
    return dict(sorted(chosen.items()))


def _mixed_cohorts(config: RunConfig, seed: int) -> list[str | None]:
    """Dealt in turn, two equal cohorts would each have batches of their own. Shuffling each hand mixes them."""
    dealt, hand = config.cohort_by_rank(), config.llm.batches
    draws = Stream(seed, "cohorts")
    return [dealt[rank] for rank in sorted(range(len(dealt)), key=lambda n: (n // hand, draws.at(n, 0).bits()))]
