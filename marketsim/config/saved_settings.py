"""Opens saved settings, also where a later release allows a narrower range than the one that saved them."""

import copy
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from marketsim.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
_LIMITS = {"less_than_equal": "le", "greater_than_equal": "ge"}


def as_saved(model: type[Model], data: dict[str, Any]) -> Model:
    """A number beyond a limit is validated at that limit, and then put back. Any other misfit is refused."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        beyond = [one for one in error.errors() if one["type"] in _LIMITS]
    within, numbers = copy.deepcopy(data), []
    for one in beyond:
        steps, holder = [], within
        for step in one["loc"][:-1]:  # It also holds the names of union branches.
            if isinstance(step, int) or step in holder:
                steps.append(step)
                holder = holder[step]  # type: ignore[index]
        holder[str(one["loc"][-1])] = one["ctx"][_LIMITS[one["type"]]]
        numbers.append(([*steps, one["loc"][-1]], one["input"]))
    try:
        settings = model.model_validate(within)
    except ValidationError as error:
        raise InputError(f"{_misfit(error)}; if a later marketsim saved the study, upgrade this one") from None
    for steps, number in numbers:
        settings = _with(settings, steps, number)
    return settings


def _misfit(error: ValidationError) -> str:
    first = error.errors()[0]
    steps = list(map(str, first["loc"]))
    if first["type"] == "unknown_key":
        return f"the saved setting {'.'.join([*steps, str(first['ctx']['key'])])} is not known"
    return f"the saved {'.'.join(steps) or 'settings'} cannot be read ({first['msg']})"


def _with(holder: Any, steps: list[Any], number: Any) -> Any:
    if not steps:
        return number
    step, *rest = steps
    if isinstance(holder, BaseModel):
        return holder.model_copy(update={step: _with(getattr(holder, step), rest, number)})
    if isinstance(holder, dict):
        return holder | {step: _with(holder[step], rest, number)}
    return (*holder[:step], _with(holder[step], rest, number), *holder[step + 1 :])
