"""One row for each decision of a replaced slot."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from marketsim.config.run import RunConfig
from marketsim.llm.decision import HOLD, Decision, OrderTerms
from marketsim.llm.features import Features
from marketsim.llm.trader import Role
from marketsim.messages import Answer, Verdict
from marketsim.messages.decision_columns import answer_table, verdict_table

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
        "orders_placed": _WHOLE, "orders_left_out": _WHOLE, "open_orders": _WHOLE, "cancels": _WHOLE,
        "own_spread": _REAL,
    }
)  # fmt: skip
COLUMNS = tuple(_SCHEMA.names)
_OF_FIELDS = {"number": _REAL, "integer": _WHOLE, "boolean": _FLAG, "string": _TEXT}
_WITHOUT_MODEL = {
    **{name: 0 for name in _SCHEMA.names if name.endswith(("_tokens", "_usd"))},
    "cached_hit": False,
    "latency_s": 0,
    "attempts": 0,
}
_NO_ORDER = OrderTerms(None, None, None, None, None)
_Columns = dict[str, Sequence[Any]]


class DecisionRecord(NamedTuple):
    tick: int
    slot: int
    role: Role
    verdict: Verdict[Decision]
    answer: Answer | None
    prompt_hash: str | None
    asset: int  # That of the features and the midpoint.
    features: Features
    mid: float
    open_orders: int
    own_spread: float | None


def decision_frame(config: RunConfig, records: list[DecisionRecord]) -> pd.DataFrame:
    if not records:
        return _empty().copy(deep=False)
    fields = config.llm.fields if config.calls_model else {}
    schema = pa.schema([*_SCHEMA, *((name, _OF_FIELDS[field.type]) for name, field in fields.items())])
    columns = {**_answered(config, records), **_decided(config, records)}
    arrays = [
        pa.array(columns[one.name], one.type) if one.name in columns else pa.nulls(len(records), one.type)
        for one in schema
    ]
    frame: pd.DataFrame = pa.Table.from_arrays(arrays, schema=schema).to_pandas(use_threads=False)
    # An invalid answer leaves a gap, and the columns' types must not depend on whether there was one.
    with_gaps = {"integer": "Int64", "boolean": "boolean"}
    types = {name: with_gaps[field.type] for name, field in fields.items() if field.type in with_gaps}
    for name, dtype in types.items():
        frame[name] = pd.Series(columns[name], dtype=dtype)
    return frame


@functools.cache
def _empty() -> pd.DataFrame:
    frame: pd.DataFrame = _SCHEMA.empty_table().to_pandas()
    return frame


def _decided(config: RunConfig, records: list[DecisionRecord]) -> _Columns:
    """The columns that a matched control has too."""
    columns: _Columns = dict(zip(DecisionRecord._fields, zip(*records, strict=True), strict=True))
    roles, verdicts = columns["role"], columns["verdict"]
    asked = [verdict.decision or HOLD for verdict in verdicts]
    # `action` is what happened. The order's fields are what was asked for, also when that was infeasible.
    done = [HOLD if verdict.cause else verdict.decision or HOLD for verdict in verdicts]
    columns |= zip(Features._fields, zip(*columns["features"], strict=True), strict=True)
    columns |= verdict_table(verdicts)
    columns |= {
        "policy": [config.llm.policy] * len(records),
        "cohort": [role.cohort or "replaced" for role in roles],
        "prompt_id": [role.persona for role in roles],
        "action": [one.action for one in done],
        "orders_placed": [len(one.placed) for one in done],
        "orders_left_out": [len(one.orders) - len(one.placed) for one in asked],
        "cancels": [
            n if one.cancel_all else len(one.cancel) for one, n in zip(done, columns["open_orders"], strict=True)
        ],
    }
    if config.llm.max_orders == 1:
        orders = [one.orders[0] if one.orders else _NO_ORDER for one in asked]
        _, sides, order_types, quantities, prices, _ = zip(*orders, strict=True)
        columns |= {
            "side": sides,
            "order_type": order_types,
            "quantity": [None if lots is None else float(lots) for lots in quantities],
            "limit_price": prices,
            "limit_offset": [
                None if price is None else price / mid - 1 for price, mid in zip(prices, columns["mid"], strict=True)
            ],
        }
    return columns


def _answered(config: RunConfig, records: list[DecisionRecord]) -> _Columns:
    """The columns that only an answer fills. A matched control and a budget halt have none."""
    providers, rows = config.providers, [row for row, record in enumerate(records) if record.answer]
    verdicts = [records[row].verdict for row in rows]
    answers = [answer for record in records if (answer := record.answer)]
    said = [verdict.decision for verdict in verdicts]
    columns = answer_table([providers[records[row].role.cohort] for row in rows], answers, verdicts)
    for name in ("confidence", "rationale", "forecast", "note", "post"):
        columns[name] = [one and getattr(one, name) for one in said]
    for name in config.llm.fields if config.calls_model else ():
        columns[name] = [one and one.fields.get(name) for one in said]
    if len(rows) == len(records):
        return {**columns}
    padded: dict[str, list[Any]] = {name: [_WITHOUT_MODEL.get(name)] * len(records) for name in columns}
    for name, cells in columns.items():
        for row, cell in zip(rows, cells, strict=True):
            padded[name][row] = cell
    return {**padded}
