"""From a type's `_target_` and parameters to traders."""

import copy
import functools
import inspect
import runpy
import typing
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, create_model

from marketsim.compiled import PACKAGE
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
        for name, hint in _declared(cls).items()
        if not name.startswith("_")
        and name not in Trader.__annotations__
        and typing.get_origin(hint) is not typing.ClassVar
    }
    return create_model(cls.__name__, __base__=Section, **fields)


def _declared(cls: type[Trader]) -> dict[str, Any]:
    """Compiling reduces an annotation to its bare type, so the built-in traders' are read from their source."""
    hints: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        declaring = base
        if base.__module__.startswith("marketsim.traders.") and base is not Trader:
            declaring = _source_module(base.__module__.rpartition(".")[2])[base.__name__]
        own = inspect.get_annotations(declaring)
        hints |= {name: hint for name, hint in typing.get_type_hints(declaring, include_extras=True).items() if name in own}
    return hints


@functools.cache
def _source_module(name: str) -> dict[str, Any]:
    return runpy.run_path(str(PACKAGE / "traders" / f"{name}.py"), run_name=f"marketsim.traders.{name}_source")


def trader_factory(kind: TraderType) -> Callable[[], Trader]:
    cls = trader_class(kind.target)
    parameters = dict(parameter_schema(cls).model_validate(kind.parameters))
    mutable = any(isinstance(value, list | dict | set) for value in parameters.values())

    def build() -> Trader:
        trader = cls()
        for name, value in (copy.deepcopy(parameters) if mutable else parameters).items():
            setattr(trader, name, value)
        return trader

    return build
