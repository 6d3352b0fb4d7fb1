"""The market and its economy."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from marketsim.config.assets import Asset, EndlessAsset, LaboratoryAsset, PerpetualAsset
from marketsim.config.fields import (
    BasisPoints,
    Count,
    Fraction,
    NonNegative,
    Number,
    Positive,
    PositiveCount,
    Section,
    Text,
    Whole,
)

CASH_PER_STEP = 10_000  # The ledger's units of cash in one price step.

Rate = Annotated[Number, Field(ge=0, le=0.01)]


class Lifetime(Section):
    """An asset that lives for the run's periods, as in a laboratory. Its value is known, and has no random state."""

    dividends: Annotated[tuple[Annotated[NonNegative, Field(le=10**6)], ...], Field(min_length=1)]
    """Equally likely dividends of a period, in currency."""
    redemption: Annotated[NonNegative, Field(le=10**6)] = 0.0
    """Paid for each lot after the last dividend."""
    interest_per_period: Fraction = 0.0
    """Interest on cash, in place of `market.interest_per_tick`."""


class Perpetuity(Section):
    """An endless asset whose dividends all traders know. Its value is the mean dividend over the interest."""

    dividends: Annotated[tuple[Annotated[NonNegative, Field(le=10**6)], ...], Field(min_length=1)]
    """Equally likely dividends of a period, in currency."""
    interest_per_period: Annotated[Fraction, Field(gt=0)]
    """Interest on cash, in place of `market.interest_per_tick`."""


class ValueFile(Section):
    """A series that takes the place of the random state."""

    path: Text
    """A price file, found from `--config-dir` or else the working directory."""
    ticks_per_row: PositiveCount
    """Ticks for which each row holds."""
    column: Text | None = None
    """The series' column, by name or number, where the file leaves a doubt."""
    date_column: Text | None = None
    """The same for the dates."""
    date_format: Text | None = None
    """Such as `%d/%m/%Y`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    start: Text | None = None
    """The window's first date, such as 1990-01, or its first row in a file without dates."""
    end: Text | None = None
    """Its last date or row."""
    sha256: str | None = None
    """Filled in: the file's digest."""
    levels: tuple[Positive, ...] = ()
    """Filled in: the rows that the run uses, divided by the first."""


class Value(Section):
    initial: Annotated[Positive, Field(le=10**6)] | None
    """The value of a lot at tick 0, in currency; null with a `lifetime` or a `perpetuity`, from which it follows."""
    volatility_bp: BasisPoints
    """Standard deviation of the hidden state's move in a tick, jumps apart."""
    clustering: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """Log standard deviation of a persistent factor on `volatility_bp`; 0 keeps the volatility constant."""
    clustering_half_life_ticks: Annotated[Number, Field(ge=1, le=10**6)] = 50.0
    """Ticks in which half of a rise or fall in the log of that factor fades."""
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
    lifetime: Lifetime | None = None
    perpetuity: Perpetuity | None = None
    file: ValueFile | None = None

    @model_validator(mode="after")
    def _one_process(self) -> Self:
        given = [name for name in ("lifetime", "perpetuity", "file") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"the value follows a {given[0]} or a {given[1]}, not both; set one to null")
        if (self.initial is None) != bool(self.lifetime or self.perpetuity):
            raise ValueError(
                "initial must be null with a lifetime or a perpetuity, from which it follows, and a number without one"
            )
        return self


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
    must_clear: bool = False
    """Whether an auction's price must leave no higher limit bid and no lower limit offer unfilled."""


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
    """Length of a market."""
    repeats: Annotated[Whole, Field(ge=1, le=20)] = 1
    """Markets in a run. Each starts from the same endowments, and LLM traders keep their memory."""
    warmup: Count
    """Ticks at the start that outcomes leave out."""
    period_ticks: PositiveCount
    """Ticks between payments of interest and dividends."""
    interest_per_tick: Rate
    """Interest on cash, compounded and paid once a period."""
    price_step: Annotated[Number, Field(ge=10**-6)]
    """The smallest change in a price, in currency."""
    opening_price: Annotated[Positive, Field(le=10**6)] | None = None
    """What traders are shown until a price forms. Null is the value, or with stated dividends 20 to 50% off it."""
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

    @property
    def asset(self) -> Asset:
        if self.value.lifetime:
            return LaboratoryAsset(self, self.value.lifetime)
        return PerpetualAsset(self, self.value.perpetuity) if self.value.perpetuity else EndlessAsset(self)

    @property
    def total_ticks(self) -> int:
        return self.ticks * self.repeats

    def number_at(self, tick: int) -> int:
        """Which of the repeated markets, from 1, a tick of the run belongs to."""
        return tick // self.ticks + 1

    @property
    def period_interest(self) -> float:
        return self.asset.period_interest

    @property
    def period_loan_interest(self) -> float:
        per_tick = (1 + self.period_interest) ** (1 / self.period_ticks) - 1
        return self.period_rate(per_tick + self.credit.loan_spread_per_tick)

    @property
    def period_borrow_fee(self) -> float:
        return self.period_rate(self.credit.borrow_fee_per_tick)

    @property
    def report_lag_ticks(self) -> int:
        """The age of the hidden state that the public value rests on."""
        return max(self.period_ticks // 2, 1)

    @property
    def periods(self) -> int:
        return -(-self.ticks // self.period_ticks)

    @property
    def initial_value(self) -> float:
        return self.asset.typical_value(0)
