"""The settings of a run of the order-book market."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import Field

from marketsim.config.cohorts import Cohort, dealt_by_share
from marketsim.config.llm import CADENCE, Llm
from marketsim.config.market import Market
from marketsim.config.population import Population
from marketsim.config.prompt import Prompt
from marketsim.config.providers import PricedProvider, Provider
from marketsim.config.run_settings import RunSettings
from marketsim.config.shocks import AnyShock, Shock
from marketsim.errors import InputError


class RunConfig(RunSettings):
    shown_by_requests = ("prompt",)

    market: Market
    population: Population
    shocks: Annotated[tuple[AnyShock, ...], Field(max_length=100)]
    llm: Llm
    prompt: Prompt

    @property
    def replaced_count(self) -> int:
        counted = self.llm.counted_traders
        return round(self.llm.share * self.population.size) if counted is None else counted

    @property
    def replaced_share(self) -> float:
        return self.llm.share if self.llm.counted_traders is None else self.replaced_count / self.population.size

    @property
    def cohorts(self) -> dict[str, Cohort]:
        """Those that take part. A matched control keeps a roster's cohorts, but not those that only name models."""
        if not (self.calls_model or (self.replaced_count and self.llm.has_roster)):
            return {}
        return {name: cohort for name, cohort in self.llm.cohorts.items() if cohort.count != 0}

    @property
    def replaceable_types(self) -> list[str]:
        """Those whose slots are open to a cohort that names no type. A roster of everybody takes the makers' too."""
        makers_too = self.llm.replace_makers or self.llm.counted_traders == self.population.size
        return [name for name, kind in self.population.types.items() if makers_too or not kind.maker]

    @property
    def calls_model(self) -> bool:
        return self.replaced_count > 0 and self.llm.policy == "llm"

    @property
    def is_demonstration(self) -> bool:
        return self.calls_model and self.prompt.demonstration

    @property
    def providers(self) -> dict[str | None, Provider]:
        if not self.calls_model:
            return {}
        by_cohort: dict[str | None, Provider] = {name: cohort.provider for name, cohort in self.cohorts.items()}
        return by_cohort or {None: self.provider}

    def with_providers(self, complete: Callable[[Provider], Provider]) -> Self:
        if not (self.calls_model and self.llm.cohorts):
            return super().with_providers(complete)
        cohorts = self.llm.cohorts | {
            name: cohort.model_copy(update={"provider": complete(cohort.provider)})
            for name, cohort in self.cohorts.items()
        }
        return self.model_copy(update={"llm": self.llm.model_copy(update={"cohorts": cohorts})})

    @property
    def first_shock(self) -> Shock | None:
        return min(self.shocks, key=lambda shock: shock.tick, default=None)

    def of_cohort(self, name: str | None) -> Self:
        """The settings as they apply to one cohort's traders, with its own cadence, information and persona."""
        if name is None:
            return self
        cohort, personas = self.llm.cohorts[name], self.prompt.personas
        own = {"every": cohort.every or self.llm.every, "hide": tuple(sorted({*self.llm.hide, *cohort.hide}))}
        if cohort.persona and self.calls_model:
            named = cohort.persona_name
            personas = {named: personas[named]} if named else {name: cohort.persona}
        prompt = self.prompt.model_copy(update={"personas": personas})
        return self.model_copy(update={"llm": self.llm.model_copy(update=own), "prompt": prompt})

    def of_market(self, number: int) -> Self:
        """The settings of one of the repeated markets, from 1: the shocks that start in it, by its own ticks."""
        if self.market.repeats == 1:
            return self
        first = (number - 1) * self.market.ticks
        inside = (shock for shock in self.shocks if self.market.number_at(shock.tick) == number)
        shocks = tuple(shock.model_copy(update={"tick": shock.tick - first}) for shock in inside)
        return self.model_copy(update={"shocks": shocks})

    def cohort_by_rank(self) -> list[str | None]:
        """The cohort of each replaced trader; the one of rank r decides in batch r modulo `llm.batches`.

        A roster lists its cohorts one after the other, which spreads each of them evenly over the batches.
        """
        if not (cohorts := self.cohorts):
            return [None] * self.replaced_count
        if self.llm.counted_traders is not None:
            return [name for name in sorted(cohorts) for _ in range(cohorts[name].count or 0)]
        dealt = dealt_by_share(cohorts, self.replaced_count)
        return [*(sorted(dealt) if self.llm.has_roster else dealt)]

    def decisions_by_tick(self) -> Counter[int]:
        """In one market, before any cap."""
        places = Counter((cohort, rank % self.llm.batches) for rank, cohort in enumerate(self.cohort_by_rank()))
        decisions = Counter[int]()
        for (cohort, batch), traders in places.items():
            decisions.update(dict.fromkeys(self.of_cohort(cohort).decision_ticks(batch), traders))
        return decisions

    def decisions_by_cohort(self) -> dict[str | None, int]:
        """In one market, before any cap."""
        traders = Counter(self.cohort_by_rank())
        return {name: count * len(self.of_cohort(name).decision_ticks(0)) for name, count in traders.items()}

    def decision_ticks(self, batch: int) -> range:
        """Every batch decides equally often, from half-way through the warm-up."""
        start, every = self.market.warmup // 2, self.llm.every
        decisions = (2 * self.market.ticks - self.market.warmup) // (2 * every)
        first = start + batch * every // self.llm.batches
        return range(first, first + decisions * every, every)

    def simulating_targets(self) -> list[str]:
        traders = [kind.target for kind in self.population.present_types]
        return [*traders, *(shock.target for shock in self.shocks if shock.target), *super().simulating_targets()]

    def result_settings(self) -> dict[str, Any]:
        settings = self.model_dump(mode="json", include={"market", "population", "shocks", "data_files"})
        if file := self.market.value.file:
            settings["market"]["value"]["file"] = file.model_dump(include={"ticks_per_row", "sha256", "levels"})
        if self.calls_model:
            shares = {name: cohort.share for name, cohort in self.cohorts.items()}
            settings["llm"] = self.llm.model_dump(mode="json", exclude={"redraw"}) | {"cohorts": shares}
            settings["prompt"] = self.prompt.version
            settings["providers"] = self.provider_settings()
            if self.llm.usd_cap is not None:
                priced = {name or "": one for name, one in self.providers.items() if isinstance(one, PricedProvider)}
                settings["prices"] = {name: one.prices.model_dump() for name, one in priced.items()}
        elif self.replaced_count:
            settings["llm"] = self.llm.model_dump(include=set(CADENCE))
            settings["llm"] |= {"redraw": self.llm.redraw} if self.llm.redraw else {}
        if roster := self.roster_settings(with_models=self.calls_model):
            settings["llm"]["roster"] = roster
        if self.replaced_count:
            settings["llm"]["share"] = self.replaced_share
        return settings

    def roster_settings(self, *, with_models: bool) -> dict[str, dict[str, Any]]:
        """What each cohort says about its slots, and if asked about its models, beyond its share and its provider."""
        said = {
            name: (one.slot_settings() if self.llm.has_roster else {}) | (one.model_settings() if with_models else {})
            for name, one in self.cohorts.items()
        }
        return {name: settings for name, settings in said.items() if settings}


def as_order_book(settings: RunSettings) -> RunConfig:
    """Refuses any other kind of experiment, for the tools that only an order-book market has."""
    if not isinstance(settings, RunConfig):
        raise InputError(f"this works on an order-book market, and the experiment's kind is {settings.kind}")
    return settings
