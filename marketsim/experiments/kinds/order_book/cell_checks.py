"""Checks a market's cell beyond its schema, and fills in its traders' parameters and its value file."""

from pathlib import Path
from typing import get_args

from marketsim.config.contradictions import contradictions
from marketsim.config.error_messages import Origin, blaming, validated
from marketsim.config.llm import Policy
from marketsim.config.population import TraderType
from marketsim.config.run import RunConfig
from marketsim.errors import InputError, nearest
from marketsim.experiments.kinds.order_book.value_files import with_levels
from marketsim.extensions import function
from marketsim.llm.prompt_checks import check_prompt
from marketsim.traders.loading import parameter_schema, trader_class


def completed(config: RunConfig, origin: Origin, folders: list[Path]) -> RunConfig:
    if problems := [f"{problem} ({origin(problem.split()[0].rstrip(','))})" for problem in contradictions(config)]:
        raise InputError("\n".join(problems))
    for index, shock in enumerate(config.shocks):
        if shock.target:
            with blaming(f"shocks.{index}._target_", origin):
                function(shock.target, 1, shock.options)
    if config.calls_model:
        check_prompt(config)
    types = {name: _with_parameters(name, kind, origin) for name, kind in config.population.types.items()}
    with blaming("market.value.file", origin):
        market = with_levels(config.market, folders)
    return config.model_copy(
        update={"population": config.population.model_copy(update={"types": types}), "market": market}
    )


def _with_parameters(name: str, kind: TraderType, origin: Origin) -> TraderType:
    key = f"population.types.{name}"
    if name in (*get_args(Policy), "replaced"):
        raise InputError(f"{key}: the name {name} is kept for replaced slots; choose another ({origin(key)})")
    with blaming(f"{key}._target_", origin):
        schema = parameter_schema(trader_class(kind.target))
    if parameter := min(kind.parameters.keys() - schema.model_fields.keys(), default=None):
        hint = nearest(parameter, {*schema.model_fields, *TraderType.model_fields} - {"target"})
        raise InputError(f"{key}.{parameter} is not a setting; {hint} ({origin(f'{key}.{parameter}')})")
    parameters = validated(schema, kind.parameters, origin, key).model_dump(mode="json")
    return TraderType.model_validate(kind.model_dump() | parameters)
