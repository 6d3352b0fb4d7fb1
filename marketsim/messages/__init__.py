"""What a run of any kind asks of a model, and what it gets back."""

from marketsim.messages.answer import BYTES_PER_TOKEN, Answer, Stop, Usage
from marketsim.messages.decision_columns import (
    ANSWER_COLUMNS,
    BOOKKEEPING_COLUMNS,
    BOOKKEEPING_OUTCOMES,
    TOKEN_COLUMNS,
    USAGE_OUTCOMES,
    answer_columns,
)
from marketsim.messages.request import Draw, Request
from marketsim.messages.verdict import CAUSES, LOW_VALID_RATE, WHILE_THINKING, Cause, Verdict

__all__ = [
    "ANSWER_COLUMNS", "BOOKKEEPING_COLUMNS", "BOOKKEEPING_OUTCOMES", "BYTES_PER_TOKEN", "CAUSES", "LOW_VALID_RATE",
    "TOKEN_COLUMNS", "USAGE_OUTCOMES", "WHILE_THINKING", "Answer", "Cause", "Draw", "Request",
    "Stop", "Usage", "Verdict", "answer_columns",
]  # fmt: skip
