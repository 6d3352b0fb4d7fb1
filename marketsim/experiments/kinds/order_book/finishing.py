"""What a market leaves when it ends: its frames, its part of the manifest, and the check of its event log."""

import functools
from collections import Counter
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from marketsim import replayer
from marketsim.config.market import CASH_PER_STEP
from marketsim.config.run import RunConfig
from marketsim.exchange.audit import bank_sheet, exchange_state
from marketsim.kind import Finished, Outcomes
from marketsim.simulation.frames import event_frame, frames_of
from marketsim.simulation.repeats import joined
from marketsim.simulation.run import Simulation

REJECTED_SHARE = 0.9
_STREAMS = (
    "value", "jumps", "dividends", "news", "signals", "types", "slots", "replacement", "personas", "waking", "choices",
    "arrival", "withdrawal", "matched control", "mock", "herd", "library", "cohorts", "feed", "shocks",
    "opening", "markets",
)  # fmt: skip


def finished(config: RunConfig, markets: list[Simulation]) -> Finished:
    by_market = [vars(frames_of(simulation)) for simulation in markets]
    names = [name for name, frame in by_market[0].items() if frame is not None]
    frames = {name: joined([one[name] for one in by_market], config.market.ticks) for name in names}
    event_logs = functools.cache(lambda: [event_frame(one.exchange.log.event_bytes()) for one in markets])
    return Finished(
        frames,
        functools.partial(_facts, config, markets, frames["agents"]),
        lambda: joined(event_logs()),
        lambda: next(filter(None, map(_replayer_disagreement, markets, event_logs())), None),
    )


def _facts(config: RunConfig, markets: list[Simulation], agents: pd.DataFrame, outcomes: Outcomes) -> dict[str, Any]:
    file, rejected = config.market.value.file, _rejected_types(agents)
    replaced = ~agents["replaced_type"].array.isna()
    amounts = Counter[str]()
    for ledger in (simulation.exchange.ledger for simulation in markets):
        amounts.update({**bank_sheet(ledger)._asdict(), "losses": ledger.bank_losses, "bailed_in": ledger.bailed_in})
    return {
        "cash_per_step": CASH_PER_STEP,
        "bank": {name: amount * config.market.price_step / CASH_PER_STEP for name, amount in amounts.items()},
        "streams": _STREAMS,
        "realised_share": {
            "traders": float(replaced.mean()),
            "orders": _share(agents["orders"].to_numpy(), replaced),
            "volume": _share(agents["volume"].to_numpy(), replaced),
        },
        "value_file": {"name": PurePath(file.path).name, "sha256": file.sha256} if file else None,
        "shocks": [shock.model_dump() for shock in config.shocks],
        "counts": {name: outcomes[name] for name in ("orders", "trades", "halts", "bankruptcies")},
        "rejected_types": rejected,
        "flags": [name for name in ("no_trades", "lost_value") if outcomes[name]] + (["rejected"] if rejected else []),
        "warnings": [
            f"The exchange rejected {REJECTED_SHARE:.0%} or more of the orders of {name}, mostly as {reason} "
            "(docs/model.md lists the reasons), so those traders hardly took part."
            for name, reason in rejected.items()
        ],
        "final_conservation_ok": True,  # A simulation that fails the check raises, and leaves no run.
    }


def _share(amounts: Any, replaced: Any) -> float | None:
    return float(amounts[replaced].sum() / amounts.sum()) if amounts.any() else None


def _rejected_types(agents: pd.DataFrame) -> dict[str, str]:
    """The types, or policies, that hardly took part because their orders were rejected, each with the reason."""
    (policy, names), rejected = agents["policy"].array.factorize(), agents["rejected_orders"].to_numpy()
    shares = np.bincount(policy, rejected) / np.maximum(np.bincount(policy, agents["orders"].to_numpy()), 1)
    return {
        str(names[code]): str(agents["last_rejection"][policy == code].mode()[0])
        for code in np.flatnonzero(shares >= REJECTED_SHARE)
    }


def _replayer_disagreement(simulation: Simulation, events: pd.DataFrame) -> str | None:
    try:
        rebuilt = replayer.rebuild(events, CASH_PER_STEP)
    except replayer.ReplayError as error:
        return f"the event log contradicts itself: {error}"
    engine = exchange_state(simulation.exchange)
    differing = [part for part in rebuilt._fields if getattr(rebuilt, part) != getattr(engine, part)]
    return f"the event log does not rebuild the engine's {differing[0]}" if differing else None
