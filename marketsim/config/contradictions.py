"""Settings that are each valid but cannot hold together, could never take effect, or ask for too much.

Every sentence starts with the key that it blames.
"""

import math
from collections.abc import Iterator

from marketsim.config.market import CASH_PER_STEP, Market
from marketsim.config.run import RunConfig

MAX_TURNS = 20_000_000  # Each leaves about 1 kB in memory.
MAX_DECISIONS = 2_000_000
MAX_SEATS = 1_000_000
MAX_TICK_ROWS = 2_000_000
MAX_CASH_UNITS = 2**54  # The event log holds 64-bit integers, and interest must have room to compound.


def contradictions(config: RunConfig) -> Iterator[str]:
    if problems := [*_market(config.market)] or [*_size(config)]:
        yield from problems
        return
    yield from _shocks(config)
    if config.llm.share:
        yield from _replacement(config)
    if config.calls_model:
        yield from _cohorts(config)


def _market(market: Market) -> Iterator[str]:
    if market.warmup > market.ticks - 2:
        yield f"market.warmup is {market.warmup}, which leaves nothing to measure in {market.ticks} market.ticks"
    if not 1 <= market.initial_value / market.price_step <= 10**7:
        yield "market.value.initial must be between 1 and 10,000,000 times market.price_step"
    if market.opening_price and not 1 <= market.opening_price / market.price_step <= 10**7:
        yield "market.opening_price must be between 1 and 10,000,000 times market.price_step"
    if market.mechanism == "auction" and market.auction.every_ticks > market.ticks:
        yield "market.auction.every_ticks is longer than the run, so nothing could trade"
    if market.interest_per_tick * market.period_ticks > 1:
        yield "market.interest_per_tick is a fraction for one tick, and this is over 100% in market.period_ticks"
    yield from market.asset.contradictions()


def _size(config: RunConfig) -> Iterator[str]:
    market, population = config.market, config.population
    if population.size * market.assets > MAX_SEATS:
        yield f"population.size times market.assets is over the limit of {MAX_SEATS:,}"
    if market.ticks * market.assets > MAX_TICK_ROWS:
        yield f"market.ticks times market.assets is over the limit of {MAX_TICK_ROWS:,}"
    awake = sum(kind.share * min(kind.activity * population.activity, 1) for kind in population.types.values())
    if (turns := awake * population.size * market.assets * market.ticks) > MAX_TURNS:
        yield (
            f"market.ticks, population.size and population.activity give about {turns:,.0f} turns in a run, "
            f"over the limit of {MAX_TURNS:,}"
        )
    if (decisions := config.replaced_count * len(config.decision_ticks(0))) > MAX_DECISIONS:
        yield f"llm.share and llm.every give {decisions:,} decisions in a run, over the limit of {MAX_DECISIONS:,}"

    for index, endowment in enumerate(population.endowments):
        if not endowment.lots and endowment.cash < market.price_step:
            yield f"population.endowments.{index} has no lots and less cash than one market.price_step"
    for name, kind in population.types.items():
        if kind.opening_loan is not None and population.endowments:
            yield f"population.types.{name}.opening_loan cannot take effect, since population.endowments fixes the cash"

    price = max(market.initial_value, market.opening_price or 0)
    lots = sum(kind.share * kind.endowment_lots for kind in population.types.values())
    wealth = 2 * lots * price * math.exp(population.endowment_log_sd**2 / 2)
    wealth = max((one.cash + one.lots * price for one in population.endowments), default=wealth)
    units = wealth * population.size * market.assets * CASH_PER_STEP / market.price_step
    growth = math.log1p(market.period_interest) * market.ticks / market.period_ticks
    if math.log(units) + growth > math.log(MAX_CASH_UNITS):
        yield (
            "market.price_step is too fine for the money that this market will hold; raise it, or lower "
            "population.size, the endowments, market.ticks or the interest"
        )


def _shocks(config: RunConfig) -> Iterator[str]:
    market = config.market
    for index, shock in enumerate(config.shocks):
        if shock.tick >= market.ticks:
            yield f"shocks.{index}.tick is {shock.tick}, but the run ends at tick {market.ticks - 1}"
        if shock.asset >= market.assets:
            yield f"shocks.{index}.asset is {shock.asset}, but the assets are 0 to {market.assets - 1}"
        yield from (f"shocks.{index}{problem}" for problem in shock.contradictions(config))


def _replacement(config: RunConfig) -> Iterator[str]:
    llm, population = config.llm, config.population
    makers = sum(count for name, count in population.counts().items() if population.types[name].maker)
    eligible = population.size - (0 if llm.replace_makers else makers)
    if config.replaced_count == 0:
        yield f"llm.share is {llm.share:g}, which replaces none of the {population.size} slots"
    if config.replaced_count > eligible:
        yield (
            f"llm.share is {llm.share:g}, or {config.replaced_count} slots, but only {eligible} are eligible; "
            "llm.replace_makers=true adds the market makers"
        )
    if not config.decision_ticks(0):
        yield f"llm.every is {llm.every}, so no decision falls within {config.market.ticks} market.ticks"
    slow = population.slow_latency_ticks if population.slow_share else 0
    if (latency := slow if llm.latency_ticks is None else llm.latency_ticks) >= llm.every:
        yield f"llm.every is {llm.every}, so an order with {latency} ticks of latency would lapse before it arrives"


def _cohorts(config: RunConfig) -> Iterator[str]:
    dealt = set(config.cohort_by_rank())
    for cohort in config.providers:
        if cohort not in dealt:
            yield f"llm.cohorts.{cohort}.share gives it none of the {config.replaced_count} LLM traders"
