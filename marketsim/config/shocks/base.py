"""Events that a design schedules."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from marketsim.config.fields import Count, Number, PositiveCount, Section


class Shock(Section):
    kind: Literal["value", "rumour", "liquidity", "selloff", "margin", "custom"]
    """What happens; docs/model.md describes each kind. A `_target_` implies `custom`."""
    tick: PositiveCount
    """When it starts."""
    size: Annotated[Number, Field(ge=-(10**9), le=10**9)]
    """A fraction: the change in value or rumoured value, or the share of makers, supply or credit affected."""
    duration: PositiveCount = 50
    """Ticks until it ends. A `value` shock never does: this is then the window of its outcomes."""
    asset: Count = 0
    """The asset that it hits. `margin` hits every account, and its outcomes are measured on this asset."""
    announced: bool = True
    """For `value`: whether it is in the news at once, or reaches the public value only half a period later."""
    channel: Literal["news", "feed"] = "news"
    """For `rumour`: whether it is in the news, or only a post on the LLM traders' feed."""
    text: str | None = None
    """For a rumour on the feed: the post; null words it from `size`."""
    target: str | None = Field(None, alias="_target_")
    """For `custom`: the function, as `module.name`."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """For `custom`: keyword arguments that the function is called with."""

    @property
    def end(self) -> int:
        return self.tick + self.duration

    @property
    def moves_valuations(self) -> bool:
        return self.kind in ("value", "rumour")

    @property
    def post(self) -> str:
        return self.text or f"Just heard that expected dividends are about to be revised by {self.size:+.1%}."

    @model_validator(mode="before")
    @classmethod
    def _custom_by_target(cls, data: Any) -> Any:
        return {"kind": "custom", "size": 1.0, **data} if isinstance(data, dict) and data.get("_target_") else data

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        if self.moves_valuations and not (-1 < self.size <= 1 and self.size != 0):
            raise ValueError(f"size is {self.size:g}; it is a fraction above -1, up to 1 and not 0, so 10% is 0.1")
        if not self.moves_valuations and self.kind != "custom" and not 0 < self.size <= 1:
            raise ValueError(f"size is {self.size:g}; for a {self.kind} shock it is a fraction above 0 and up to 1")
        if not self.announced and self.kind != "value":
            raise ValueError("only a value shock can be unannounced")
        if self.channel == "feed" and self.kind != "rumour":
            raise ValueError("only a rumour can be planted on the feed")
        if self.text is not None and self.channel != "feed":
            raise ValueError("text is the post of a rumour with channel: feed")
        if (self.kind == "custom") != bool(self.target) or (self.options and not self.target):
            raise ValueError("kind: custom, _target_ and options go together")
        return self
