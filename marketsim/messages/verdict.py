"""Whether an answer is valid, and if not, why."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, get_args

Cause = Literal["malformed", "refused", "truncated", "infeasible", "budget_halt"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
WHILE_THINKING = "cut off while thinking"

Decision = TypeVar("Decision")


@dataclass(frozen=True)
class Verdict(Generic[Decision]):
    """An answer is valid if there is no `cause`. An invalid one may still hold the decision that it asked for."""

    decision: Decision | None
    cause: Cause | None = None
    detail: str | None = None
