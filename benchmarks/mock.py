"""A run with 25 mock traders, and its matched controls, beside the same run without them."""

from benchmarks.timing import side_by_side, simulation

REPLACED = "llm.share=0.25"


def measure() -> dict[str, float]:
    controls = {policy: simulation(REPLACED, f"llm.policy={policy}") for policy in ("original", "value_rule")}
    timed = side_by_side({"classical": simulation(), "mock": simulation(REPLACED), **controls}, repeats=21)
    return {f"{name}_run_time": timed[name].cpu_s / timed["classical"].cpu_s for name in ("mock", *controls)}


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name:24}{value:12,.2f}")
