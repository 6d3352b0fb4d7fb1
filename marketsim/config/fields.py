"""What all sections of the schema share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from marketsim.errors import nearest


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config["extra"] == "forbid":
            for key in data:
                if key not in cls.model_fields:
                    context = {"key": key, "hint": nearest(str(key), cls.model_fields)}
                    raise PydanticCustomError("unknown_key", "{hint}", context)
        return data


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    if isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value):
        raise ValueError("write numbers with a decimal point and no comma, as in 0.25 or 1200")
    if isinstance(value, str) and value.strip().endswith("%"):
        raise ValueError("write a number without %; as a fraction, 25% is 0.25")
    return value


def _fraction(value: float) -> float:
    if 1 < value <= 100:
        raise ValueError(f"it is a fraction, so {value:g}% is {value / 100:g}")
    if not 0 <= value <= 1:
        raise ValueError("it is a fraction, from 0 to 1")
    return value


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w([\w.+-]{0,118}\w)?", name):
        raise ValueError("it names a folder, so use up to 120 letters, digits and _, with . + - only inside")
    return name


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Fraction = Annotated[Number, AfterValidator(_fraction)]
NonNegative = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
Count = Annotated[Whole, Field(ge=0, le=10**9)]
PositiveCount = Annotated[Whole, Field(ge=1, le=10**9)]
BasisPoints = Annotated[Number, Field(ge=0, le=5000)]
FolderName = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_folder_name)]
