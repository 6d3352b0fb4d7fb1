"""One row for each order that a replaced slot asked for, with what became of it."""

import functools
from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from marketsim.llm.blotter import Blotter
from marketsim.llm.trader import Role

_TEXT, _WHOLE, _REAL = pa.large_string(), pa.int64(), pa.float64()
_SCHEMA = pa.schema(
    {
        "tick": _WHOLE, "slot": _WHOLE, "cohort": _TEXT, "order": _WHOLE, "asset": _WHOLE, "side": _TEXT,
        "order_type": _TEXT, "quantity": _WHOLE, "limit_price": _REAL, "mid": _REAL,
        "status": _TEXT, "reason": _TEXT, "filled_lots": _WHOLE, "fill_price": _REAL, "fees": _REAL,
        "end_tick": _REAL, "exchange_order": _REAL,
    }
)  # fmt: skip
_AS_ON_THE_TICKET = (
    "tick", "asset", "side", "order_type", "quantity", "limit_price", "mid", "status", "reason", "filled_lots", "fees",
    "end_tick",
)  # fmt: skip


def order_frame(blotters: Mapping[int, Blotter], roles: Mapping[int, Role]) -> pd.DataFrame:
    rows = [(slot, ticket) for slot, blotter in blotters.items() for ticket in blotter.tickets]
    if not rows:
        return _empty().copy(deep=False)
    slots, tickets = zip(*sorted(rows, key=lambda row: row[1].tick), strict=True)
    columns = {
        **{name: [getattr(ticket, name) for ticket in tickets] for name in _AS_ON_THE_TICKET},
        "slot": slots,
        "cohort": [roles[slot].cohort or "replaced" for slot in slots],
        "order": [ticket.id for ticket in tickets],
        "fill_price": [ticket.turnover / ticket.filled_lots if ticket.filled_lots else None for ticket in tickets],
        "exchange_order": [ticket.exchange_id for ticket in tickets],
    }
    frame: pd.DataFrame = pa.Table.from_pydict(columns, _SCHEMA).to_pandas(use_threads=False)
    return frame


@functools.cache
def _empty() -> pd.DataFrame:
    frame: pd.DataFrame = _SCHEMA.empty_table().to_pandas()
    return frame
