"""100, 1,000 and 10,000 traders at constant order flow. Writes `results/benchmarks/scale.csv` for the paper."""

import pandas as pd

from benchmarks.timing import side_by_side, simulation
from marketsim import COMPILED
from marketsim.store.files import write_whole
from marketsim.store.workspace import Workspace

SIZES = (100, 1_000, 10_000)
REPEATS = 21


def scale_table() -> pd.DataFrame:
    jobs = {str(size): simulation(f"population.size={size}", f"population.activity={100 / size}") for size in SIZES}
    timed = side_by_side(jobs, REPEATS)
    rows = [
        (int(size), round(one.orders), round(one.trades), one.cpu_s * 1000, one.cpu_s / timed["100"].cpu_s)
        for size, one in timed.items()
    ]
    table = pd.DataFrame(rows, columns=["traders", "orders", "trades", "cpu_ms", "relative_time"]).assign(
        compiled=COMPILED
    )
    write_whole(Workspace.find().results / "benchmarks/scale.csv", table.to_csv(index=False).encode())
    return table


if __name__ == "__main__":
    print(scale_table().round(2).to_string(index=False))
