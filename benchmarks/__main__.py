"""`make bench`: every benchmark, against its target. The argument is the Python of an environment that has PAMS."""

import sys

from benchmarks import engine, gateway, macro, mock, scale, study
from marketsim import COMPILED
from marketsim.cli.output import print_table
from marketsim.store.files import json_bytes, write_whole
from marketsim.store.workspace import Workspace

TARGETS = {
    "times_bourse": "at least 1.6",
    "ten_thousand_traders_time": "at most 1.9",
    "mock_run_time": "at most 3.5",
    "tenfold_ticks_time": "at most 12",
    "tenfold_flow_time": "at most 12",
    "tenfold_runs_time": "at most 12",
    "launch_in_pams_runs": "at most 15",
    "relaunch_in_pams_runs": "at most 3",
    "outside_workers_ms": "at most 3",
    "frameless_outside_workers_ms": "at most 1",
    "frameless_20000_runs_driver_mb": "under 1,000",
    "tenfold_runs_memory": "at most 1.5",
    "gateway_over_sdk": "at least 0.5",
    **macro.TARGETS,
}

figures = engine.against_bourse() | engine.tenfold() | mock.measure()
table = scale.scale_table()
figures["ten_thousand_traders_time"] = table["relative_time"].iloc[-1]
figures |= study.measure(sys.argv[1]) | gateway.measure() | macro.measure()
figures["times_pams"] = figures["orders_per_cpu_s"] / figures["pams_orders_per_cpu_s"]
write_whole(Workspace.find().results / "benchmarks/figures.json", json_bytes({**figures, "compiled": COMPILED}))
print(table.round(2).to_string(index=False), end="\n\n")
print_table(
    ["figure", "measured", "target"],
    [[name, f"{value:,.2f}", TARGETS.get(name, "")] for name, value in figures.items()],
)
