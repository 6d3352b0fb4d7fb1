"""What the settings of a run have in every kind of experiment."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import Field

from marketsim.config.fields import Extension, Identifier, Section
from marketsim.config.providers import CustomProvider, Provider, answer_settings
from marketsim.hashing import digest

ORDER_BOOK = "order_book"


class RunSettings(Section):
    """Everything that decides what happens in a run, apart from its seed. Each kind adds its own fields."""

    kind: str = ORDER_BOOK
    """The kind of experiment, which the baseline names: `order_book`, or a class of your own as `module.Class`."""
    provider: Provider
    outcomes: dict[Identifier, Extension] = Field(default_factory=dict)
    """Outcomes of the user's own, by name."""

    @property
    def calls_model(self) -> bool:
        """A run may yield requests only if this is true."""
        return False

    @property
    def is_demonstration(self) -> bool:
        """Whether the model is taught what to answer, so that the results are no evidence about LLMs."""
        return False

    @property
    def providers(self) -> dict[str | None, Provider]:
        """Those that this run calls, by cohort. The key is None where there are no cohorts."""
        return {None: self.provider} if self.calls_model else {}

    def with_providers(self, complete: Callable[[Provider], Provider]) -> Self:
        """A copy in which `complete` has been applied to each provider that the run calls."""
        return self.model_copy(update={"provider": complete(self.provider)}) if self.calls_model else self

    def simulating_targets(self) -> list[str]:
        """The classes and functions, named as `module.name`, that take part in the simulation."""
        own_kind = [self.kind] if is_own_kind(self.kind) else []
        return [*own_kind, *(one.target for one in self.providers.values() if isinstance(one, CustomProvider))]

    def all_targets(self) -> list[str]:
        """Those of the simulation, and those of the user's outcomes."""
        return [*self.simulating_targets(), *(outcome.target for outcome in self.outcomes.values())]

    @property
    def hash(self) -> str:
        return digest(self.result_settings())[:16]

    def result_settings(self) -> dict[str, Any]:
        """The settings that can change this run's results. A run without a model is the same under any provider."""
        settings = self.model_dump(mode="json", exclude={"provider", "outcomes"})
        return settings | ({"providers": self.provider_settings()} if self.calls_model else {})

    def provider_settings(self) -> dict[str, dict[str, Any]]:
        return {cohort or "": answer_settings(provider) for cohort, provider in self.providers.items()}


def is_own_kind(name: str) -> bool:
    return "." in name or ":" in name
