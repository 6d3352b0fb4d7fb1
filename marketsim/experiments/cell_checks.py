"""What can be found wrong with a cell before it runs, beyond its schema."""

from typing import get_args

from marketsim.config.llm import HostedProvider, Policy
from marketsim.config.messages import Origin, validated
from marketsim.config.population import TraderType
from marketsim.config.run import RunConfig
from marketsim.errors import InputError, nearest
from marketsim.gateway.prices import with_prices
from marketsim.llm.prompts import example_request
from marketsim.traders.loading import parameter_schema, trader_class


def checked_cell(config: RunConfig, origin: Origin) -> RunConfig:
    """The configuration with its traders' parameters and its prices filled in."""
    if problems := [f"{problem} ({origin(problem.split()[0])})" for problem in config.contradictions()]:
        raise InputError("\n".join(problems))
    types = {name: _complete(name, kind, origin) for name, kind in config.population.types.items()}
    provider = config.provider
    if config.calls_model:
        example_request(config)
        provider = with_prices(provider) if isinstance(provider, HostedProvider) else provider
    population = config.population.model_copy(update={"types": types})
    return config.model_copy(update={"population": population, "provider": provider})


def _complete(name: str, kind: TraderType, origin: Origin) -> TraderType:
    key = f"population.types.{name}"
    if name in (*get_args(Policy), "replaced"):
        raise InputError(f"{key}: the name {name} is kept for replaced slots; choose another ({origin(key)})")
    try:
        schema = parameter_schema(trader_class(kind.target))
    except InputError as error:
        raise InputError(f"{key}._target_: {error} ({origin(key + '._target_')})") from None
    for parameter in kind.parameters.keys() - schema.model_fields.keys():
        hint = nearest(parameter, {*schema.model_fields, *TraderType.model_fields} - {"target"})
        raise InputError(f"{key}.{parameter} is not a setting; {hint} ({origin(f'{key}.{parameter}')})")
    parameters = validated(schema, kind.parameters, origin, key).model_dump(mode="json")
    return TraderType.model_validate(kind.model_dump() | parameters)
