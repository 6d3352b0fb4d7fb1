"""A baseline run beside Bourse, and beside runs of ten times the size."""

from benchmarks import source_traders
from benchmarks.timing import Work, side_by_side, simulation


def against_bourse() -> dict[str, float]:
    from benchmarks.peers import on_bourse

    jobs = {"marketsim": simulation(), "source_traders": simulation(*source_traders.OVERRIDES)}
    timed = side_by_side(jobs | {"bourse": lambda seed: Work(*on_bourse.run(seed))}, repeats=31)
    return {
        "marketsim_cpu_ms": timed["marketsim"].cpu_s * 1000,
        "bourse_cpu_ms": timed["bourse"].cpu_s * 1000,
        "orders_per_cpu_s": timed["marketsim"].orders_per_cpu_s,
        "times_bourse": timed["marketsim"].orders_per_cpu_s / timed["bourse"].orders_per_cpu_s,
        "times_bourse_without_copies": timed["source_traders"].orders_per_cpu_s / timed["bourse"].orders_per_cpu_s,
    }


def tenfold() -> dict[str, float]:
    jobs = {"base": simulation(), "ticks": simulation("market.ticks=6000"), "flow": simulation("population.size=1000")}
    timed = side_by_side(jobs, repeats=9)
    return {f"tenfold_{name}_time": timed[name].cpu_s / timed["base"].cpu_s for name in ("ticks", "flow")}


if __name__ == "__main__":
    for name, value in (against_bourse() | tenfold()).items():
        print(f"{name:24}{value:12,.2f}")
