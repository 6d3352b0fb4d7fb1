"""Everything that decides what happens in a run, apart from its seed."""

from typing import Annotated, Any

from pydantic import Field

from marketsim.config.fields import Extension, Identifier, Section
from marketsim.config.llm import CADENCE, Llm, Prompt
from marketsim.config.market import Market
from marketsim.config.population import Population
from marketsim.config.providers import CustomProvider, Provider, answer_settings
from marketsim.config.shocks import AnyShock, Shock
from marketsim.hashing import digest


class RunConfig(Section):
    market: Market
    population: Population
    shocks: Annotated[tuple[AnyShock, ...], Field(max_length=100)]
    llm: Llm
    prompt: Prompt
    provider: Provider
    outcomes: dict[Identifier, Extension]
    """Outcomes of the user's own, by name."""

    @property
    def replaced_count(self) -> int:
        return round(self.llm.share * self.population.size)

    @property
    def calls_model(self) -> bool:
        return self.replaced_count > 0 and self.llm.policy == "llm"

    @property
    def providers(self) -> dict[str | None, Provider]:
        """Those that this run calls, by cohort; the key is None where there are no cohorts."""
        if not self.calls_model:
            return {}
        by_cohort: dict[str | None, Provider] = {name: cohort.provider for name, cohort in self.llm.cohorts.items()}
        return by_cohort or {None: self.provider}

    @property
    def first_shock(self) -> Shock | None:
        return min(self.shocks, key=lambda shock: shock.tick, default=None)

    def cohort_by_rank(self) -> list[str | None]:
        """For each replaced slot in turn, the cohort that is furthest below its share."""
        shares = {name: cohort.share for name, cohort in sorted(self.llm.cohorts.items())}
        if not (shares and self.calls_model):
            return [None] * self.replaced_count
        dealt: list[str | None] = []
        counts = dict.fromkeys(shares, 0)
        for rank in range(1, self.replaced_count + 1):
            name = max(shares, key=lambda name: round(shares[name] * rank - counts[name], 9))
            counts[name] += 1
            dealt.append(name)
        return dealt

    def decision_ticks(self, batch: int) -> range:
        """Every batch decides equally often, from half-way through the warm-up."""
        start, every = self.market.warmup // 2, self.llm.every
        decisions = (2 * self.market.ticks - self.market.warmup) // (2 * every)
        first = start + batch * every // self.llm.batches
        return range(first, first + decisions * every, every)

    def simulating_targets(self) -> list[str]:
        """The classes and functions, named by `_target_`, that take part in the simulation."""
        return [
            *(self.population.types[name].target for name, count in self.population.counts().items() if count),
            *(shock.target for shock in self.shocks if shock.target),
            *(provider.target for provider in self.providers.values() if isinstance(provider, CustomProvider)),
        ]

    def all_targets(self) -> list[str]:
        """Those of the simulation, and those of the user's outcomes."""
        return [*self.simulating_targets(), *(outcome.target for outcome in self.outcomes.values())]

    @property
    def hash(self) -> str:
        return digest(self.result_settings())[:16]

    def result_settings(self) -> dict[str, Any]:
        """The settings that can change this run's results. A classical run is the same under any provider."""
        settings = self.model_dump(mode="json", include={"market", "population", "shocks"})
        # These are left out while they are null, so that the hashes in stored plans stay the same.
        types = settings["population"]["types"].values()
        for section, key in [(settings["market"], "opening_price"), *((kind, "opening_loan") for kind in types)]:
            if section[key] is None:
                del section[key]
        if file := self.market.value.file:
            settings["market"]["value"]["file"] = file.model_dump(include={"ticks_per_row", "sha256", "levels"})
        if self.calls_model:
            shares = {name: cohort.share for name, cohort in self.llm.cohorts.items()}
            settings["llm"] = self.llm.model_dump(mode="json") | {"cohorts": shares}
            settings["prompt"] = self.prompt.version
            settings["providers"] = {name or "": answer_settings(one) for name, one in self.providers.items()}
        elif self.replaced_count:
            settings["llm"] = self.llm.model_dump(include=set(CADENCE))
        return settings
