"""Questions about the rules and the snapshot, whose answers are known."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

from marketsim.config.providers import CalledProvider
from marketsim.config.run import RunConfig
from marketsim.llm.decision import HOLD, object_schema
from marketsim.llm.request import Answer, Request
from marketsim.llm.validation import Verdict
from marketsim.messages.reading import MalformedError, last_object
from marketsim.traders.observation import Observation

INSTRUCTION = (
    "Make no decision this time. Answer the question below instead, with one JSON object: "
    '"reason", in one or two sentences, and "answer", a number.'
)


@dataclass(frozen=True)
class Question(Request):
    topic: str
    expected: float
    tolerance: float

    @property
    def schema(self) -> dict[str, Any]:
        constrained = isinstance(self.provider, CalledProvider) and self.provider.constrained
        length = {"maxLength": self.form.rationale_chars} if constrained else {}
        return object_schema({"reason": {"type": "string", **length}, "answer": {"type": "number"}})

    def judge(self, answer: Answer) -> Verdict:
        """Whether it is an answer at all. A wrong one is valid."""
        if answer.stop != "complete":
            return Verdict(None, answer.stop)
        return Verdict(None, "malformed", "no number") if self.number(answer) is None else Verdict(HOLD)

    def number(self, answer: Answer) -> float | None:
        try:
            given = last_object(answer.text, "answer")["answer"]
            return float(given) if type(given) in (int, float) and math.isfinite(given) else None
        except (MalformedError, OverflowError):
            return None

    def is_right(self, answer: Answer) -> bool:
        given = self.number(answer)
        return given is not None and abs(given - self.expected) <= self.tolerance


def questions(config: RunConfig, request: Request, market: Observation) -> list[Question]:
    """Each is the request with a question added. They are worded to be understood under the neutral prompt too."""
    scale, lifetime = config.prompt.price_scale, config.market.value.lifetime
    step = market.price_step * scale
    low, high = (round(round(market.mid * factor / market.price_step) * step, 10) for factor in (0.9, 1.1))
    which = " of number 0" if config.market.assets > 1 else ""
    money = max(step / 2, 0.011)  # Prompts round money to two decimals.
    asked = [
        ("holding", f"How many units{which} do you have?", market.lots, 0.0),
        ("largest order", "By the rules, what is the largest quantity of one order?", config.llm.max_lots, 0.0),
        (
            "limit order",
            f"You offer to buy 1 unit with a limit of {low:.10g}. The only seller wants {high:.10g}. "
            "How many units do you get?",
            0,
            0.0,
        ),
        (
            "cash",
            f"You buy 3 units at {low:.10g} each, with no fee. How much do you then have left to spend?",
            market.cash * scale - 3 * low,
            money,
        ),
        (
            "gain",
            f"A unit is worth {high:.10g}, and you sell 2 at {low:.10g} each, with no fee. "
            "What is your gain? A loss is negative.",
            2 * (low - high),
            money,
        ),
    ]
    if lifetime:
        left = config.market.periods - market.tick // config.market.period_ticks
        text = (
            "What is the expected sum of the dividends (rewards) that one unit has still to pay, "
            "counting the one at the end of this period?"
        )
        asked.append(("dividends to come", text, left * statistics.fmean(lifetime.dividends) * scale, money))
    return [
        Question(
            **{**vars(request), "user": f"{request.user}\n\n{INSTRUCTION}\n{text}"},
            topic=topic,
            expected=round(float(expected), 10),
            tolerance=tolerance,
        )
        for topic, text, expected, tolerance in asked
    ]
