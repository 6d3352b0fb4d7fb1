"""Everything that decides what happens in a run, apart from its seed."""

from collections.abc import Iterator
from typing import Any

from marketsim.config.fields import Section
from marketsim.config.llm import Llm, Prompt, Provider, answer_settings
from marketsim.config.market import Market, Shock
from marketsim.config.population import Population


class RunConfig(Section):
    market: Market
    population: Population
    shocks: tuple[Shock, ...]
    llm: Llm
    prompt: Prompt
    provider: Provider

    @property
    def replaced_count(self) -> int:
        return round(self.llm.share * self.population.size)

    @property
    def calls_model(self) -> bool:
        return self.replaced_count > 0 and self.llm.policy == "llm"

    @property
    def first_shock(self) -> Shock | None:
        return min(self.shocks, key=lambda shock: shock.tick, default=None)

    def decision_ticks(self, batch: int) -> range:
        """Every batch decides equally often, from half-way through the warm-up."""
        start, every = self.market.warmup // 2, self.llm.every
        decisions = (2 * self.market.ticks - self.market.warmup) // (2 * every)
        first = start + batch * every // self.llm.batches
        return range(first, first + decisions * every, every)

    def result_settings(self) -> dict[str, Any]:
        """The settings that can change this run's results. A classical run is the same under any provider."""
        settings = self.model_dump(mode="json", include={"market", "population", "shocks"})
        if self.replaced_count:
            settings["llm"] = self.llm.model_dump(exclude=None if self.calls_model else {"memory", "replicate"})
        if self.calls_model:
            settings["prompt"] = self.prompt.version
            settings["provider"] = answer_settings(self.provider)
        return settings

    def contradictions(self) -> Iterator[str]:
        """Settings that are each valid but cannot hold together, or could never take effect."""
        market = self.market
        if market.warmup > market.ticks - 2:
            yield f"market.warmup is {market.warmup}, which leaves nothing to measure in {market.ticks} market.ticks"
        if not 1 <= market.value.initial / market.price_step <= 10**7:
            yield "market.value.initial must be between 1 and 10,000,000 times market.price_step"
        if market.mechanism == "auction" and market.auction.every_ticks > market.ticks:
            yield "market.auction.every_ticks is longer than the run, so nothing could trade"
        yield from self._shock_contradictions()
        if self.llm.share:
            yield from self._llm_contradictions()

    def _shock_contradictions(self) -> Iterator[str]:
        present = [self.population.types[name] for name, count in self.population.counts().items() if count]
        for index, shock in enumerate(self.shocks):
            if shock.tick >= self.market.ticks:
                yield f"shocks.{index}.tick is {shock.tick}, but the run ends at tick {self.market.ticks - 1}"
            if shock.asset >= self.market.assets:
                yield f"shocks.{index}.asset is {shock.asset}, but the assets are 0 to {self.market.assets - 1}"
            if shock.kind == "liquidity" and not any(kind.maker for kind in present):
                yield f"shocks.{index} withdraws market makers, and the population has none"
            if shock.kind == "margin" and not any(kind.leverage > 1 for kind in present):
                yield f"shocks.{index} tightens leverage caps, and no type has a leverage above 1"

    def _llm_contradictions(self) -> Iterator[str]:
        llm, population = self.llm, self.population
        makers = sum(count for name, count in population.counts().items() if population.types[name].maker)
        eligible = population.size - (0 if llm.replace_makers else makers)
        if self.replaced_count == 0:
            yield f"llm.share is {llm.share:g}, which replaces none of the {population.size} slots"
        if self.replaced_count > eligible:
            yield (
                f"llm.share is {llm.share:g}, or {self.replaced_count} slots, but only {eligible} are eligible; "
                "llm.replace_makers=true adds the market makers"
            )
        if not self.decision_ticks(0):
            yield f"llm.every is {llm.every}, so no decision falls within {self.market.ticks} market.ticks"
        latency = population.slow_latency_ticks if llm.latency_ticks is None else llm.latency_ticks
        if latency >= llm.every:
            yield f"llm.every is {llm.every}, so an order with {latency} ticks of latency would lapse before it arrives"
        if self.calls_model and not self.provider.model:
            yield f"provider.model is not set; provider={self.provider.name} needs the name that its server reports"
