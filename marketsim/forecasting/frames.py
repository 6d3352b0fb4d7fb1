"""The tables that a run leaves. docs/forecast-market.md describes their columns."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from marketsim.forecasting.request import Forecast, ForecastRequest
from marketsim.forecasting.rule_fitting import best_rule
from marketsim.forecasting.rules import Past
from marketsim.forecasting.settings import ForecastConfig
from marketsim.messages import TOKEN_COLUMNS, Answer, Verdict
from marketsim.messages.decision_columns import answer_table

# The types are fixed, so that a column of nothing but nulls is saved like any other.
_TEXT, _WHOLE, _REAL, _FLAG = "str", "int64", "float64", "bool"
_PERIODS = {
    "period": _WHOLE, "price": _REAL, "equilibrium": _REAL, "noise": _REAL, "at_bound": _FLAG, "forecasts": _WHOLE,
    "mean_forecast": _REAL, "forecast_sd": _REAL,
}  # fmt: skip
_FORECASTS = {"period": _WHOLE, "slot": _WHOLE, "forecast": _REAL, "price": _REAL, "earnings": _REAL}
_AGENTS = {
    "slot": _WHOLE, "policy": _TEXT, "replaced": _FLAG, "cohort": _TEXT, "persona": _TEXT, "forecasts": _WHOLE,
    "mean_earnings": _REAL, "rule": _TEXT, "best_fit": _TEXT, "parameter": _REAL, "rmse": _REAL, "runner_up": _TEXT,
    "bic_margin": _REAL, "fitted_periods": _WHOLE,
}  # fmt: skip
_DECISIONS = {
    "period": _WHOLE, "slot": _WHOLE, "cohort": _TEXT, "forecast": _REAL, "rationale": _TEXT, "provider": _TEXT,
    "model": _TEXT, "returned_model": _TEXT, "valid": _FLAG, "reason": _TEXT, "detail": _TEXT, "reasoning": _TEXT,
    **dict.fromkeys(TOKEN_COLUMNS, _WHOLE), "cost_usd": _REAL, "billed_usd": _REAL, "cached_hit": _FLAG,
    "latency_s": _REAL, "attempts": _WHOLE, "cache_key": _TEXT, "request_id": _TEXT,
}  # fmt: skip


@dataclass(frozen=True)
class Frames:
    periods: pd.DataFrame
    forecasts: pd.DataFrame
    agents: pd.DataFrame
    decisions: pd.DataFrame


class PeriodRecord(NamedTuple):
    period: int
    price: float | None
    equilibrium: float
    noise: float
    at_bound: bool
    forecasts: int
    mean_forecast: float | None
    forecast_sd: float | None


class Log:
    """What has happened in a run so far."""

    def __init__(self, config: ForecastConfig, personas: Mapping[int, str]) -> None:
        self._market, self._seats, self._personas = config.market, config.seats, personas
        self._answers: list[tuple[ForecastRequest, Answer, Verdict[Forecast]]] = []
        self.periods: list[PeriodRecord] = []
        self.histories: list[list[Past]] = [[] for _ in self._seats]

    def record_answer(self, request: ForecastRequest, answer: Answer, verdict: Verdict[Forecast]) -> None:
        self._answers.append((request, answer, verdict))

    def frames(self) -> Frames:
        by_period = zip(*self.histories, strict=True)
        forecasts = [{"slot": slot, **past._asdict()} for period in by_period for slot, past in enumerate(period)]
        return Frames(
            periods=_frame([period._asdict() for period in self.periods], _PERIODS),
            forecasts=_frame(forecasts, _FORECASTS),
            agents=_frame([self._agent(slot) for slot in range(len(self._seats))], _AGENTS),
            decisions=self._decisions(),
        )

    def _decisions(self) -> pd.DataFrame:
        requests, answers, verdicts = zip(*self._answers, strict=True) if self._answers else ((), (), ())
        columns = answer_table([request.provider for request in requests], answers, verdicts) | {
            "period": [request.draw.tick for request in requests],
            "slot": [request.draw.slot for request in requests],
            "cohort": [self._seats[request.draw.slot].cohort for request in requests],
            "forecast": [verdict.decision and verdict.decision.price for verdict in verdicts],
            "rationale": [verdict.decision and verdict.decision.rationale for verdict in verdicts],
        }
        return pd.DataFrame({name: pd.Series(columns[name], dtype=kind) for name, kind in _DECISIONS.items()})

    def _agent(self, slot: int) -> dict[str, Any]:
        history = self.histories[slot]
        earnings = [past.earnings for past in history if past.earnings is not None]
        return {
            "slot": slot,
            **self._seats[slot]._asdict(),
            "persona": self._personas.get(slot),
            "forecasts": len(earnings),
            "mean_earnings": statistics.fmean(earnings) if earnings else None,
            **best_rule(history, [period.equilibrium for period in self.periods], self._market)._asdict(),
        }


def _frame(rows: list[dict[str, Any]], types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series([row[name] for row in rows], dtype=kind) for name, kind in types.items()})
