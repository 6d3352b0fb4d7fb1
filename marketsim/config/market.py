"""The market, its economy and its shocks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from marketsim.config.fields import BasisPoints, Count, Fraction, Number, Positive, PositiveCount, Section, Whole

Rate = Annotated[Number, Field(ge=0, le=0.01)]


class Value(Section):
    initial: Annotated[Positive, Field(le=10**6)]
    """The value of a lot at tick 0, in currency."""
    volatility_bp: BasisPoints
    """Standard deviation of the hidden state's move in a tick, jumps apart."""
    jump_probability: Fraction
    """Chance of a jump in a tick."""
    jump_bp: BasisPoints
    """Standard deviation of a jump."""
    announced_share: Fraction
    """Share of the jumps that are announced at once."""
    dividend_noise: Fraction
    """Log standard deviation of the mean-one noise on a dividend."""
    correlation: Fraction
    """Correlation between the moves of any two assets' states."""
    news_error_bp: BasisPoints
    """Standard deviation of the error in the news feed's estimate."""


class Fees(Section):
    taker_bp: Annotated[Number, Field(ge=0, le=1000)]
    """Paid by the order that arrives."""
    maker_bp: Annotated[Number, Field(ge=-1000, le=1000)]
    """Paid by the order that rests; negative for a rebate."""

    @model_validator(mode="after")
    def _rebate_is_funded(self) -> Self:
        if self.taker_bp + self.maker_bp < 0:
            raise ValueError("the maker's rebate is larger than the taker's fee that pays for it")
        return self


class Auction(Section):
    every_ticks: PositiveCount
    """Ticks between auctions when `market.mechanism` is `auction`."""
    collar: Fraction
    """In any auction, a market order is a limit order this far from the last price."""


class Halts(Section):
    band: Annotated[Fraction, Field(ge=0.0001)] | None
    """Trading halts instead of printing this far from the reference price; null for no halts."""
    window_ticks: PositiveCount
    """The reference price is the midpoint this many ticks ago, or the last reopening price if that is later."""
    duration_ticks: PositiveCount
    """Ticks from a halt to its reopening auction."""


class Credit(Section):
    short_sales: bool
    """Whether the bank lends shares."""
    loan_spread_per_tick: Rate
    """Interest on a loan, above that on cash."""
    borrow_fee_per_tick: Rate
    """Fee on the value of borrowed shares."""
    maintenance: Fraction
    """A margin call comes when equity falls below this share of what the leverage cap asks for."""
    grace_ticks: Count
    """Ticks from a margin call to the forced sale."""
    bank_equity: Fraction
    """The bank's starting equity, as a share of the traders' wealth."""


class Market(Section):
    ticks: Annotated[Whole, Field(ge=2, le=10**6)]
    """Length of a run."""
    warmup: Count
    """Ticks at the start that outcomes leave out."""
    period_ticks: PositiveCount
    """Ticks between payments of interest and dividends."""
    interest_per_tick: Rate
    """Interest on cash, compounded and paid once a period."""
    price_step: Annotated[Number, Field(ge=10**-6)]
    """The smallest change in a price, in currency."""
    assets: Annotated[Whole, Field(ge=1, le=20)]
    """Number of assets."""
    mechanism: Literal["continuous", "auction"]
    """A continuous book, or a periodic call auction."""
    value: Value
    fees: Fees
    auction: Auction
    halts: Halts
    credit: Credit

    def period_rate(self, per_tick: float) -> float:
        return (1 + per_tick) ** self.period_ticks - 1


class Shock(Section):
    kind: Literal["value", "rumour", "liquidity", "selloff", "margin"]
    """What happens; docs/model.md describes each kind."""
    tick: PositiveCount
    """When it starts."""
    size: Number
    """A fraction: the change in value or rumoured value, or the share of makers, supply or credit affected."""
    duration: PositiveCount = 50
    """Ticks until it ends. A `value` shock never does: this is then the window of its outcomes."""
    announced: bool = True
    """For `value` only: whether it is in the news at once, or only in the next period's report."""
    asset: Count = 0
    """The asset that it hits. `margin` hits every account, and its outcomes are measured on this asset."""

    @property
    def end(self) -> int:
        return self.tick + self.duration

    @property
    def moves_valuations(self) -> bool:
        return self.kind in ("value", "rumour")

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        if self.moves_valuations and not (-1 < self.size <= 1 and self.size != 0):
            raise ValueError(f"size is {self.size:g}; it is a fraction above -1, up to 1 and not 0, so 10% is 0.1")
        if not self.moves_valuations and not 0 < self.size <= 1:
            raise ValueError(f"size is {self.size:g}; for a {self.kind} shock it is a fraction above 0 and up to 1")
        if not self.announced and self.kind != "value":
            raise ValueError("only a value shock can be unannounced")
        return self
