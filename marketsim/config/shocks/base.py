"""The settings that all shocks share, and the ways in which a shock can act."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import Field, JsonValue, model_validator

from marketsim.config.fields import Count, Number, PositiveCount, Section

if TYPE_CHECKING:
    from marketsim.config.market import Market
    from marketsim.config.run import RunConfig


class Revision(NamedTuple):
    """A change, by the shock's size, in what traders are told about value."""

    public_from: int  # The tick at which the public value takes it in. The news estimate does so at once.
    until: int
    is_true: bool  # Whether the value and the dividends change too.


class MarketControls(Protocol):
    """What a shock can do to a running market. `simulation/shocks.py` carries it out."""

    def withdraw_makers(self, share: float, asset: int, until_tick: int) -> None: ...
    def limit_credit(self, share_left: float) -> None: ...
    def bring_lots(self, share_of_supply: float, asset: int) -> None: ...
    def sell_brought_lots(self, asset: int, ticks_left: int) -> None: ...
    def call_own_function(self) -> None: ...


class Shock(Section):
    """Each kind is a subclass in a file of its own, and overrides what it does. All kinds have the same fields."""

    moves_valuations: ClassVar[bool] = False
    """Whether its size is a change in value, real or rumoured, against which the pass-through is measured."""
    is_permanent: ClassVar[bool] = False
    """Whether it changes the value for good, so that it has no end to recover from."""
    own_settings: ClassVar[frozenset[str]] = frozenset()
    """Those of the optional settings that this kind may change."""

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
    def post(self) -> str | None:
        """What it plants on the LLM traders' feed while it lasts, if anything."""
        return None

    def revision(self, market: "Market") -> Revision | None:
        """How it changes the news about value, which is worked out before the first tick."""
        return None

    def act(self, controls: MarketControls, tick: int) -> None:
        """Called at the start of every tick."""

    def contradictions(self, run: "RunConfig") -> Iterator[str]:
        """Why it could not take effect in this run. Each continues a sentence that begins with the shock's key."""
        yield from ()

    def check_size(self) -> None:
        if self.moves_valuations and not (-1 < self.size <= 1 and self.size != 0):
            raise ValueError(f"size is {self.size:g}; it is a fraction above -1, up to 1 and not 0, so 10% is 0.1")
        if not self.moves_valuations and not 0 < self.size <= 1:
            raise ValueError(f"size is {self.size:g}; for a {self.kind} shock it is a fraction above 0 and up to 1")

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        self.check_size()
        for name, problem in _OPTIONAL_SETTINGS.items():
            default = Shock.model_fields[name].get_default(call_default_factory=True)
            if name not in self.own_settings and getattr(self, name) != default:
                raise ValueError(problem)
        return self


_OPTIONAL_SETTINGS = {
    "announced": "only a value shock can be unannounced",
    "channel": "only a rumour can be planted on the feed",
    "text": "text is the post of a rumour with channel: feed",
    "target": "kind: custom, _target_ and options go together",
    "options": "kind: custom, _target_ and options go together",
}
