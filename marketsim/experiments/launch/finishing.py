"""From a simulation that has ended to a run with its frames, outcomes and manifest."""

from typing import Any

from marketsim.config.market import CASH_PER_STEP
from marketsim.exchange.audit import bank_sheet
from marketsim.outcomes import run_outcomes
from marketsim.simulation.frames import frames_of
from marketsim.simulation.run import Simulation
from marketsim.store.manifest import build_manifest
from marketsim.store.runs import Run


def finish(simulation: Simulation, *, with_events: bool, **facts: Any) -> Run:
    config, ledger = simulation.config, simulation.exchange.ledger
    frames = frames_of(simulation, with_events=with_events)
    outcomes = run_outcomes(frames, config)
    amounts = {**bank_sheet(ledger)._asdict(), "losses": ledger.bank_losses, "bailed_in": ledger.bailed_in}
    bank = {name: amount * config.market.price_step / CASH_PER_STEP for name, amount in amounts.items()}
    manifest = build_manifest(
        config, simulation.seed, frames, outcomes, **facts, cash_per_step=CASH_PER_STEP, bank=bank
    )
    return Run(**vars(frames), config=config, seed=simulation.seed, outcomes=outcomes, manifest=manifest)
