"""A finished simulation as tables, in currency. docs/files.md explains each column."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from marketsim.config.contradictions import CASH_PER_STEP
from marketsim.exchange import events
from marketsim.exchange.orders import BILLION
from marketsim.llm.trader import Role
from marketsim.simulation.decision_log import decision_frame
from marketsim.simulation.floor import TICK_COLUMNS
from marketsim.simulation.opening import initial_cash, initial_price, period_rates_ppb
from marketsim.simulation.run import Simulation
from marketsim.simulation.tables import Frames


def frames_of(simulation: Simulation, *, with_events: bool = False) -> Frames:
    ticks = _ticks(simulation)
    return Frames(
        ticks=pd.DataFrame(ticks, copy=False),
        trades=_trades(simulation),
        agents=_agents(simulation, ticks["dividend"]),
        decisions=decision_frame(simulation.config, simulation.decisions),
        events=event_frame(simulation.exchange.log.event_bytes()) if with_events else None,
    )


def event_frame(packed: bytes) -> pd.DataFrame:
    columns: dict[str, Any] = _unpack(np.frombuffer(packed, "<i8"), events.EVENT_COLUMNS)
    kind = columns["kind"]
    explained = (kind == events.REJECT) | (kind == events.CANCEL)
    columns["kind"] = pd.Categorical.from_codes(kind, pd.Index(events.KINDS))
    columns["reason"] = pd.Categorical.from_codes(np.where(explained, columns["detail"], -1), pd.Index(events.REASONS))
    return pd.DataFrame({"seq": np.arange(len(kind)), **columns}, copy=False)


def _unpack(numbers: NDArray[np.int64], names: tuple[str, ...]) -> dict[str, Any]:
    return dict(zip(names, numbers.reshape(-1, len(names)).T.copy(), strict=True))


def _ticks(simulation: Simulation) -> dict[str, Any]:
    market = simulation.config.market
    raw = _unpack(np.array(simulation.floor.rows, np.int64), TICK_COLUMNS)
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
    return pd.DataFrame(columns, copy=False)


def _holding(simulation: Simulation, dividends: NDArray[np.float64], cash_units: float) -> tuple[float, float]:
    """What a unit of cash, and one lot of each asset, come to for a holder who never trades."""
    market = simulation.config.market
    payments = dividends.reshape(market.ticks, -1).sum(axis=1)[market.period_ticks :: market.period_ticks].tolist()
    if simulation.final_payments:
        payments.append(sum(simulation.final_payments) / cash_units)
    growth, saved = 1 + period_rates_ppb(market)[0] / BILLION, 0.0
    for paid in payments:
        saved = saved * growth + paid
    return growth ** len(payments), saved + sum(simulation.exchange.ledger.marks) / cash_units


def _agents(simulation: Simulation, dividends: NDArray[np.float64]) -> pd.DataFrame:
    config, slots, replaced = simulation.config, simulation.slots, simulation.replaced
    market, ledger, providers = config.market, simulation.exchange.ledger, config.providers
    accounts = ledger.accounts[: len(slots)]
    cash_units, price = CASH_PER_STEP / market.price_step, initial_price(market)

    def labels(values: list[str | None]) -> Any:
        return pd.array(pa.array(values, pa.large_string()), dtype="str")

    def of_replaced(label: Callable[[Role], str | None], otherwise: str | None = None) -> Any:
        return labels([label(replaced[slot.number]) if slot.number in replaced else otherwise for slot in slots])

    def money(amounts: list[int]) -> NDArray[np.float64]:
        return np.array(amounts, np.float64) / cash_units

    lots = np.array([slot.lots for slot in slots])
    cash = money([initial_cash(slot, price, market.price_step) for slot in slots]) * market.assets
    cash_growth, lot_proceeds = _holding(simulation, dividends, cash_units)
    return pd.DataFrame(
        {
            "slot": np.arange(len(slots)),
            "policy": labels([config.llm.policy if slot.number in replaced else slot.type for slot in slots]),
            "replaced_type": labels([slot.type if slot.number in replaced else None for slot in slots]),
            "stratum": labels([slot.type for slot in slots]),
            "cohort": of_replaced(lambda role: role.cohort or "replaced", "classical"),
            "provider": of_replaced(lambda role: providers[role.cohort].name if providers else None),
            "model": of_replaced(lambda role: providers[role.cohort].model if providers else None),
            "prompt_id": of_replaced(lambda role: role.persona),
            "latency": np.array([seats[0].latency_ticks for seats in simulation.seats]),
            "signal_error_bp": np.array([slot.signal_error_bp for slot in slots]),
            "leverage_cap": np.array([slot.leverage for slot in slots]),
            "initial_lots": lots * market.assets,
            "final_lots": np.array([sum(account.lots) for account in accounts]),
            "final_cash": money([account.cash for account in accounts]),
            "initial_wealth": cash + lots * market.assets * price * market.price_step,
            "final_wealth": money([ledger.equity(account) for account in accounts]),
            "holding_wealth": cash * cash_growth + lots * lot_proceeds,
            "fees": money([account.fees for account in accounts]),
            "dividends": money([account.dividends for account in accounts]),
            "orders": np.array([account.orders_sent for account in accounts]),
            "volume": np.array([account.volume for account in accounts]),
            "frozen": np.array([account.frozen for account in accounts]),
        },
        copy=False,
    )
