"""LLM traders: which slots they take, and what they are told."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from marketsim.config.answer_fields import MAX_FIELDS, AnswerField, in_asking_order
from marketsim.config.cohorts import Cohort, Hidden, require_consistent
from marketsim.config.fields import (
    Count,
    Fraction,
    Identifier,
    NonNegative,
    NullIsEmpty,
    PositiveCount,
    Section,
    Whole,
)

Policy = Literal["llm", "inactive", "original", "zero_intelligence", "value_rule"]

MAX_OPEN_ORDERS = 20
"""Of one trader, over all assets. It bounds the length of a request, and so its cost."""

CADENCE = frozenset(
    {
        "share", "policy", "every", "batches", "latency_ticks", "max_lots", "max_orders", "order_life",
        "replace_makers", "decision_cap",
    }
)  # fmt: skip
"""The settings that also bind a matched control. The others matter only to a model."""


class Llm(Section):
    share: Fraction
    """Share of all slots whose occupants are replaced. Cohorts with counts need none."""
    policy: Policy
    """Who replaces them: a model, or one of the matched controls."""
    every: PositiveCount
    """Ticks between one trader's decisions."""
    batches: PositiveCount
    """The replaced traders decide in this many staggered groups."""
    latency_ticks: Count | None
    """Ticks from a decision to its order's arrival; null keeps each slot's own."""
    max_lots: PositiveCount
    """The largest order."""
    max_orders: Annotated[Whole, Field(ge=1, le=MAX_OPEN_ORDERS)] = 1
    """Orders in one decision. Above 1, an answer is a list of orders and of the ids of those to cancel."""
    order_life: Literal["next_decision", "until_cancelled"] = "next_decision"
    """How long a limit order rests."""
    replace_makers: bool
    """Makes market makers eligible for replacement. They then get their part of `share`, like any other type."""
    replicate: Count
    """Another number buys fresh answers on the same seed."""
    redraw: Count = 0
    """Another number gives a matched control's replaced slots fresh random draws. No other draw changes."""
    hide: Hidden
    """What a model is not shown."""
    history: Annotated[Whole, Field(ge=0, le=100)]
    """How many recent midpoints a model is shown, 4 ticks apart."""
    tape: bool = False
    """Whether the shipped prompts show the tape. A template of your own can name its fields without this."""
    recent_trades: Annotated[Whole, Field(ge=1, le=100)] = 10
    """How many of the latest trades the tape holds."""
    levels: Annotated[Whole, Field(ge=1, le=50)] = 5
    """How many price levels on each side of the book the tape holds."""
    past_periods: Annotated[Whole, Field(ge=1, le=200)] = 10
    """How many of the latest periods the tape holds."""
    memory: Annotated[Whole, Field(ge=0, le=50)]
    """How many of its own past decisions, with their fills, a model is shown."""
    note_chars: Annotated[Whole, Field(ge=0, le=2000)]
    """Length of a private note that a model writes for its next decision; 0 for none."""
    feed_posts: Annotated[Whole, Field(ge=0, le=50)]
    """How many of the latest posts on a public feed a model is shown; 0 for no feed."""
    post_chars: Annotated[Whole, Field(ge=1, le=1000)]
    """Length of a post."""
    feed_authors: bool = False
    """Whether the shipped prompts show the number of a post's author, and the reader's own."""
    forecast: bool
    """Whether each answer forecasts the midpoint at the trader's next decision."""
    fields: Annotated[dict[Identifier, AnswerField], NullIsEmpty, AfterValidator(in_asking_order)] = Field(
        default_factory=dict, max_length=MAX_FIELDS
    )
    """Up to 20 further fields of an answer, by name. Each is a column of the decisions."""
    decision_cap: Count | None
    """Decisions in a run, over all replaced slots; later ones are `budget_halt` holds."""
    token_cap: Count | None
    """Tokens in a run; once they are used, later rounds are `budget_halt` holds."""
    usd_cap: NonNegative | None
    """The same for their cost at `provider.prices`. It is a treatment: `gateway.ceiling_usd` limits the spending."""
    cohorts: Annotated[dict[Identifier, Cohort], Field(max_length=20), NullIsEmpty]
    """Up to 20 groups of replaced traders, by name. Null takes away one or all that an earlier layer set."""

    @property
    def manages_orders(self) -> bool:
        """Whether a trader has to know its open orders."""
        return self.max_orders > 1 or self.order_life == "until_cancelled"

    @property
    def has_roster(self) -> bool:
        """Whether the cohorts decide which slots are replaced, what they own or when they decide."""
        return any(cohort.shapes_slots for cohort in self.cohorts.values())

    @property
    def counted_traders(self) -> int | None:
        """None unless the cohorts have counts."""
        counts = [cohort.count for cohort in self.cohorts.values() if cohort.count is not None]
        return sum(counts) if counts else None

    @model_validator(mode="after")
    def _cohorts_agree(self) -> Self:
        require_consistent(self.cohorts)
        return self
