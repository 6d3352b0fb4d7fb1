"""A finished simulation as tables, in currency. docs/files.md explains each column."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]

from marketsim.config.market import CASH_PER_STEP
from marketsim.exchange import events
from marketsim.exchange.orders import BILLION
from marketsim.llm.trader import Role
from marketsim.simulation import standings
from marketsim.simulation.decision_log import decision_frame
from marketsim.simulation.floor import TICK_COLUMNS
from marketsim.simulation.opening import opening_price, period_rates_ppb
from marketsim.simulation.order_log import order_frame
from marketsim.simulation.run import Simulation
from marketsim.simulation.tables import Frames

_WHOLE_STANDINGS = ("type", "latency", "lots", "final_lots", "orders", "rejected_orders", "last_rejection", "volume")
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def frames_of(simulation: Simulation, *, with_events: bool = False) -> Frames:
    ticks = _ticks(simulation)
    return Frames(
        ticks=_frame(ticks),
        trades=_trades(simulation),
        agents=_agents(simulation, ticks["dividend"]),
        decisions=decision_frame(simulation.config, simulation.decisions),
        events=event_frame(simulation.exchange.log.event_bytes()) if with_events else None,
        orders=order_frame(simulation.blotters, simulation.replaced),
    )


def event_frame(packed: bytes) -> pd.DataFrame:
    columns: dict[str, Any] = _unpack(np.frombuffer(packed, "<i8"), events.EVENT_COLUMNS)
    kind = columns["kind"]
    explained = (kind == events.REJECT) | (kind == events.CANCEL)
    columns["kind"] = pd.Categorical.from_codes(kind, pd.Index(events.KINDS))
    columns["reason"] = pd.Categorical.from_codes(np.where(explained, columns["detail"], -1), pd.Index(events.REASONS))
    return pd.DataFrame({"seq": np.arange(len(kind)), **columns}, copy=False)


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    """`pd.DataFrame(columns, copy=False)` for arrays of one length, without its costly inference."""
    (rows,) = {len(column) for column in columns.values()}
    places = np.arange(len(columns))[:, None]
    blocks = [
        (column[None] if isinstance(column, np.ndarray) else column, place)
        for column, place in zip(columns.values(), places, strict=True)
    ]
    header = _header(tuple(columns)).copy(deep=True)  # A user's edit of one frame must not reach the next run's.
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, pd.RangeIndex(rows), header)
    return frame


@functools.cache
def _header(names: tuple[str, ...]) -> "pd.Index[str]":
    return pd.Index(names)


def _labels(names: Sequence[str | None], chosen: NDArray[np.int64]) -> Any:
    if len(set(names)) == 1:
        labels = _repeated(names[0], len(chosen))
    else:
        labels = pa.array(names, pa.large_string()).take(chosen)
    return pd.arrays.ArrowStringArray(labels, dtype=_TEXT)  # type: ignore[call-arg]


@functools.lru_cache(maxsize=8)
def _repeated(label: str | None, rows: int) -> pa.Array:
    """Arrow's arrays never change, so runs can share one."""
    return pa.repeat(pa.scalar(label, pa.large_string()), rows)


def _unpack(numbers: NDArray[Any], names: tuple[str, ...]) -> dict[str, Any]:
    return dict(zip(names, numbers.reshape(-1, len(names)).T.copy(), strict=True))


def _ticks(simulation: Simulation) -> dict[str, Any]:
    market = simulation.config.market
    raw = _unpack(np.frombuffer(simulation.floor.rows.getvalue(), "<i8"), TICK_COLUMNS)
    steps = 1 / market.price_step  # Dividing by 100 gives 99.99 exactly as it is typed; multiplying by 0.01 does not.
    return {
        "tick": np.repeat(np.arange(market.ticks), market.assets),
        "asset": np.tile(np.arange(market.assets), market.ticks),
        "mid": raw["double_mid"] / (2 * steps),
        "bid": np.where(raw["bid"] > 0, raw["bid"] / steps, np.nan),
        "ask": np.where(raw["ask"] > 0, raw["ask"] / steps, np.nan),
        "value": np.array([economy.value for economy in simulation.economies]).T.ravel(),
        "public_value": np.array([economy.public_value for economy in simulation.economies]).T.ravel(),
        "dividend": raw["dividend"] / (CASH_PER_STEP * steps),
        "volume": raw["volume"],
        "bid_depth5": raw["bid_depth5"],
        "ask_depth5": raw["ask_depth5"],
        "halted": raw["halted"] > 0,
        "margin_calls": raw["margin_calls"],
        "bankruptcies": raw["bankruptcies"],
    }


def _trades(simulation: Simulation) -> pd.DataFrame:
    steps = 1 / simulation.config.market.price_step
    columns = _unpack(np.frombuffer(simulation.exchange.log.trade_bytes(), "<i8"), events.TRADE_COLUMNS)
    columns["price"] = columns["price"] / steps
    columns["mid_before"] = columns.pop("double_mid_before") / (2 * steps)
    return _frame(columns)


def _holding(simulation: Simulation, dividends: NDArray[np.float64], rate_ppb: int) -> tuple[float, float]:
    """What a unit of cash, and one lot of each asset, come to for a holder who never trades."""
    market = simulation.config.market
    cash_units = CASH_PER_STEP / market.price_step
    payments = dividends.reshape(market.ticks, -1).sum(axis=1)[market.period_ticks :: market.period_ticks].tolist()
    if simulation.final_payments:
        payments.append(sum(simulation.final_payments) / cash_units)
    growth, saved = 1 + rate_ppb / BILLION, 0.0
    for paid in payments:
        saved = saved * growth + paid
    return growth ** len(payments), saved + sum(simulation.exchange.ledger.marks) / cash_units


def _agents(simulation: Simulation, dividends: NDArray[np.float64]) -> pd.DataFrame:
    config, roles, market = simulation.config, simulation.replaced, simulation.config.market
    types, providers = list(config.population.types), config.providers
    cash_units, price = CASH_PER_STEP / market.price_step, opening_price(market, simulation.seed)
    codes = {name: code for code, name in enumerate(types)}
    packed = standings.standings(
        simulation.slots, simulation.seats[0], simulation.exchange.ledger, codes, price, market.price_step
    )
    raw = dict(zip(standings.COLUMNS, np.asarray(packed).reshape(len(standings.COLUMNS), -1), strict=True))
    whole = {name: raw[name].astype(np.int64) for name in _WHOLE_STANDINGS}
    rank = np.full(len(simulation.slots), len(roles))  # Among the replaced slots; one past the last for the others.
    rank[list(roles)] = np.arange(len(roles))
    replaced = rank < len(roles)

    def of_replaced(label: Callable[[Role], str | None], otherwise: str | None = None) -> Any:
        return _labels([*map(label, roles.values()), otherwise], rank)

    lots, cash = whole["lots"], raw["cash"] / cash_units * market.assets
    saving, owing = (_holding(simulation, dividends, rate) for rate in period_rates_ppb(market)[:2])
    cash_growth, lot_proceeds = (np.where(cash < 0, *choices) for choices in zip(owing, saving, strict=True))
    lot_worth = market.asset.endowed_lot_worth(price * market.price_step)
    return _frame(
        {
            "slot": np.arange(len(rank)),
            "policy": _labels([*types, config.llm.policy], np.where(replaced, len(types), whole["type"])),
            "replaced_type": _labels([*types, None], np.where(replaced, whole["type"], len(types))),
            "stratum": _labels(types, whole["type"]),
            "cohort": of_replaced(lambda role: role.cohort or "replaced", "classical"),
            "provider": of_replaced(lambda role: providers[role.cohort].name if providers else None),
            "model": of_replaced(lambda role: providers[role.cohort].model if providers else None),
            "prompt_id": of_replaced(lambda role: role.persona),
            "latency": whole["latency"],
            "signal_error_bp": raw["signal_error_bp"].copy(),
            "leverage_cap": raw["leverage_cap"].copy(),
            "initial_lots": lots * market.assets,
            "final_lots": whole["final_lots"],
            "final_cash": raw["final_cash"] / cash_units,
            "initial_wealth": cash + lots * market.assets * lot_worth,
            "final_wealth": raw["final_wealth"] / cash_units,
            "holding_wealth": cash * cash_growth + lots * lot_proceeds,
            "fees": raw["fees"] / cash_units,
            "dividends": raw["dividends"] / cash_units,
            "orders": whole["orders"],
            "rejected_orders": whole["rejected_orders"],
            "last_rejection": _labels(
                [*events.REASONS, None],
                np.where(whole["rejected_orders"], whole["last_rejection"], len(events.REASONS)),
            ),
            "volume": whole["volume"],
            "frozen": raw["frozen"] > 0,
        }
    )
