"""From a type's `_target_` and parameters to traders."""

import functools
import importlib
import inspect
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel, create_model

from marketsim.compiled import COMPILED, COPIED, COPIES
from marketsim.config.fields import Section
from marketsim.config.population import TraderType
from marketsim.errors import InputError
from marketsim.extensions import resolve
from marketsim.traders.base import Trader


def trader_class(target: str) -> type[Trader]:
    found = resolve(target)
    if not (isinstance(found, type) and issubclass(found, Trader)) or inspect.isabstract(found):
        raise InputError(f"{target} must be a subclass of marketsim.Trader with a decide method")
    return found


@functools.cache
def parameter_schema(cls: type[Trader]) -> type[BaseModel]:
    """The class's public annotated attributes, as a model that validates a design's values for them."""
    fields: dict[str, Any] = {
        name: (hint, getattr(cls, name, ...))
        for name, hint in typing.get_type_hints(cls, include_extras=True).items()
        if not name.startswith("_")
        and name not in Trader.__annotations__
        and typing.get_origin(hint) is not typing.ClassVar
    }
    return create_model(cls.__name__, __base__=Section, **fields)


class Recipe(NamedTuple):
    build: Callable[[], Trader]
    parameters: list[tuple[str, Any]]


def trader_recipe(kind: TraderType) -> Recipe:
    cls = trader_class(kind.target)
    given = parameter_schema(cls).model_validate(kind.parameters)
    parameters = list(given)
    if COMPILED and f"{cls.__module__.removeprefix('marketsim.').replace('.', '/')}.py" in COPIED:
        parameters = [(name, value) for name, value in given if value != getattr(cls, name)]
        cls = getattr(importlib.import_module(COPIES), cls.__name__)
    return Recipe(cls, parameters)
