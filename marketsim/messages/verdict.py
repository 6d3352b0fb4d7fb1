"""Whether an answer is valid, and if not, why."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, get_args

from typing_extensions import TypeVar

Cause = Literal["malformed", "refused", "truncated", "infeasible", "budget_halt"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
WHILE_THINKING = "cut off while thinking"
LOW_VALID_RATE = 0.9
"""Results are flagged if fewer of their answers are valid."""

Decision = TypeVar("Decision", default=Any)


@dataclass(frozen=True)
class Verdict(Generic[Decision]):
    """An answer is valid if there is no `cause`. An invalid one may still hold the decision that it asked for."""

    decision: Decision | None
    cause: Cause | None = None
    detail: str | None = None
