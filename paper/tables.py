"""The paper's tables that are not in a study's report."""

from pathlib import Path

import pandas as pd

from marketsim.analysis.report.tables import Table
from marketsim.config.run import as_order_book
from marketsim.errors import InputError
from marketsim.store.studies import Study
from marketsim.theory import theory_checks

_SCALE = {
    "traders": "traders",
    "orders": "orders",
    "trades": "trades",
    "cpu_ms": "CPU time (ms)",
    "relative_time": "relative time",
}
_RULES = {
    "fundamentalist": "trades towards its estimate of value",
    "trend": "follows recent returns",
    "contrarian": "trades against departures from a moving average",
    "noise": "trades at random, leaning back to its endowment",
    "market_maker": "quotes both sides, skewed by its inventory",
    "leveraged": "follows the trend on margin",
}


def population_table(study: Study) -> Table:
    population = as_order_book(study.config.cells["control"].config).population
    rows = [(name.replace("_", " "), count, _RULES.get(name)) for name, count in population.counts().items() if count]
    return Table("population", "The classical traders", pd.DataFrame(rows, columns=["type", "traders", "rule"]))


def scale_table(path: Path) -> Table:
    try:
        frame = pd.read_csv(path, usecols=[*_SCALE, "compiled"])
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} ({error}); `python -m benchmarks.scale` writes it") from None
    warning = None if frame["compiled"].all() else "These times are of the uncompiled core, which is many times slower."
    frame = frame[list(_SCALE)].round({"orders": 0, "trades": 0}).astype({"orders": "int64", "trades": "int64"})
    return Table("scale", "One run at constant order flow", frame.rename(columns=_SCALE), warning=warning)


def theory_table() -> Table:
    rows = [
        (check.name, *(f"{one:.5g}" for one in (check.expected, check.found)), f"{check.tolerance:.2g}", check.passed)
        for check in theory_checks()
    ]
    frame = pd.DataFrame(rows, columns=["check", "expected", "found", "tolerance", "result"])
    frame["result"] = frame["result"].map({True: "passed", False: "FAILED"})
    return Table("theory", "Checks against known results", frame)
