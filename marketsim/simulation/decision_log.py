"""One row for each decision of a replaced slot."""

import functools
from typing import Any

import pandas as pd
import pyarrow as pa

from marketsim.config.run import RunConfig
from marketsim.llm.features import Features
from marketsim.llm.trader import DecisionRecord
from marketsim.messages import answer_columns
from marketsim.messages.reading import storable

_TEXT, _WHOLE, _REAL, _FLAG = pa.large_string(), pa.int64(), pa.float64(), pa.bool_()
_SCHEMA = pa.schema(
    {
        "tick": _WHOLE, "slot": _WHOLE, "policy": _TEXT, "cohort": _TEXT, "provider": _TEXT, "model": _TEXT,
        "returned_model": _TEXT, "prompt_id": _TEXT,
        "valid": _FLAG, "reason": _TEXT, "detail": _TEXT,
        "action": _TEXT, "asset": _WHOLE, "side": _TEXT, "order_type": _TEXT, "quantity": _REAL, "limit_price": _REAL,
        "confidence": _REAL, "rationale": _TEXT, "mid": _REAL, "limit_offset": _REAL,
        "forecast": _REAL, "note": _TEXT, "post": _TEXT, "reasoning": _TEXT,
        "input_tokens": _WHOLE, "cached_input_tokens": _WHOLE, "cache_write_tokens": _WHOLE, "output_tokens": _WHOLE,
        "reasoning_tokens": _WHOLE, "cost_usd": _REAL,
        "billed_usd": _REAL, "cached_hit": _FLAG, "latency_s": _REAL, "attempts": _WHOLE,
        "prompt_hash": _TEXT, "cache_key": _TEXT, "request_id": _TEXT,
        **dict.fromkeys(Features._fields, _REAL),
    }
)  # fmt: skip
_WITHOUT_MODEL = {
    **{name: 0 for name in _SCHEMA.names if name.endswith(("_tokens", "_usd"))},
    "cached_hit": False,
    "latency_s": 0,
    "attempts": 0,
}


def decision_frame(config: RunConfig, records: list[DecisionRecord]) -> pd.DataFrame:
    if not records:
        return _empty().copy(deep=False)
    frame: pd.DataFrame = pa.Table.from_pylist([_row(config, record) for record in records], _SCHEMA).to_pandas()
    return frame


@functools.cache
def _empty() -> pd.DataFrame:
    frame: pd.DataFrame = _SCHEMA.empty_table().to_pandas()
    return frame


def _row(config: RunConfig, record: DecisionRecord) -> dict[str, Any]:
    verdict, decision, answer = record.verdict, record.verdict.decision, record.answer
    row: dict[str, Any] = {
        **_WITHOUT_MODEL,
        **record.features._asdict(),
        "tick": record.tick,
        "slot": record.slot,
        "policy": config.llm.policy,
        "cohort": record.role.cohort or "replaced",
        "prompt_id": record.role.persona,
        "asset": record.asset,
        "valid": verdict.cause is None,
        "reason": verdict.cause,
        "detail": verdict.detail and storable(verdict.detail),
        "mid": record.mid,
        # `action` is what happened. The order's fields are what was asked for, also when that was infeasible.
        "action": decision.action if decision and not verdict.cause else "hold",
    }
    if decision and decision.action == "order":
        price = decision.limit_price if decision.order_type == "limit" else None
        row |= {
            "side": decision.side,
            "order_type": decision.order_type,
            "quantity": None if decision.quantity is None else float(decision.quantity),
            "limit_price": price,
            "limit_offset": None if price is None else price / record.mid - 1,
        }
    if answer and decision:
        row |= {name: getattr(decision, name) for name in ("confidence", "rationale", "forecast", "note", "post")}
    if answer:
        row |= answer_columns(config.providers[record.role.cohort], answer, verdict)
        row["prompt_hash"] = record.prompt_hash
    return row
