"""Checks a cell beyond its schema, and fills in what its settings point to: parameters, prices, files and digests."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from marketsim.config.contradictions import contradictions
from marketsim.config.llm import Policy
from marketsim.config.population import TraderType
from marketsim.config.providers import (
    CalledProvider,
    CustomProvider,
    EmbeddedProvider,
    LibraryProvider,
    PricedProvider,
    Provider,
)
from marketsim.config.run import RunConfig
from marketsim.config.validation import Origin, validated
from marketsim.errors import InputError, nearest
from marketsim.experiments.kinds.order_book.value_files import with_levels
from marketsim.extensions import code_digest, function, sources
from marketsim.gateway.embedded.model_files import with_revision
from marketsim.gateway.prices import with_prices
from marketsim.gateway.providers.custom import answering_function
from marketsim.llm.prompt_checks import check_prompt
from marketsim.outcomes.run import built_in_names
from marketsim.store.libraries import with_library
from marketsim.store.manifest import treatment_labels
from marketsim.store.workspace import Workspace
from marketsim.traders.loading import parameter_schema, trader_class


class CellChecker:
    def __init__(self, workspace: Workspace, folders: list[Path]) -> None:
        self._workspace = workspace
        self._folders = folders

    def completed(self, config: RunConfig, origin: Origin) -> RunConfig:
        if problems := [f"{problem} ({origin(problem.split()[0].rstrip(','))})" for problem in contradictions(config)]:
            raise InputError("\n".join(problems))
        _check_functions(config, origin)
        if config.calls_model:
            check_prompt(config)
        types = {name: _with_parameters(name, kind, origin) for name, kind in config.population.types.items()}
        with _blaming("market.value.file", origin):
            market = with_levels(config.market, self._folders)
        population = config.population.model_copy(update={"types": types})
        return self.with_providers(config.model_copy(update={"population": population, "market": market}), origin)

    def with_providers(self, config: RunConfig, origin: Origin) -> RunConfig:
        ready = {cohort: self._provider(provider, origin) for cohort, provider in config.providers.items()}
        cohorts = {
            name: cohort.model_copy(update={"provider": ready.get(name, cohort.provider)})
            for name, cohort in config.llm.cohorts.items()
        }
        llm = config.llm.model_copy(update={"cohorts": cohorts})
        return config.model_copy(update={"provider": ready.get(None, config.provider), "llm": llm})

    def _provider(self, provider: Provider, origin: Origin) -> Provider:
        if isinstance(provider, LibraryProvider):
            return with_library(provider, self._workspace)
        if isinstance(provider, CalledProvider) and provider.constrained is None:
            provider = provider.model_copy(update={"constrained": provider.constrained_by_default})
        if isinstance(provider, EmbeddedProvider):
            return with_revision(provider)
        if isinstance(provider, CustomProvider):
            with _blaming("provider._target_", origin):
                answering_function(provider)
                if not sources(provider.target):
                    raise InputError("save the function in a file: its source tells its stored answers from another's")
            provider = provider.model_copy(update={"code": code_digest(provider.target)})
        return with_prices(provider) if isinstance(provider, PricedProvider) else provider


@contextmanager
def _blaming(key: str, origin: Origin) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error} ({origin(key)})") from None


def _check_functions(config: RunConfig, origin: Origin) -> None:
    for index, shock in enumerate(config.shocks):
        if shock.target:
            with _blaming(f"shocks.{index}._target_", origin):
                function(shock.target, 1, shock.options)
    for name, outcome in config.outcomes.items():
        with _blaming(f"outcomes.{name}", origin):
            if name in ("cell", "seed", *treatment_labels(config), *built_in_names(config)):
                raise InputError("a built-in outcome or label has this name; choose another")
            function(outcome.target, 2, outcome.options)


def _with_parameters(name: str, kind: TraderType, origin: Origin) -> TraderType:
    key = f"population.types.{name}"
    if name in (*get_args(Policy), "replaced"):
        raise InputError(f"{key}: the name {name} is kept for replaced slots; choose another ({origin(key)})")
    with _blaming(f"{key}._target_", origin):
        schema = parameter_schema(trader_class(kind.target))
    for parameter in kind.parameters.keys() - schema.model_fields.keys():
        hint = nearest(parameter, {*schema.model_fields, *TraderType.model_fields} - {"target"})
        raise InputError(f"{key}.{parameter} is not a setting; {hint} ({origin(f'{key}.{parameter}')})")
    parameters = validated(schema, kind.parameters, origin, key).model_dump(mode="json")
    return TraderType.model_validate(kind.model_dump() | parameters)
