import subprocess
import sys

import pytest

import marketsim

from support.launching import environment, write
from support.studies import load

DIGESTS = """
import hashlib, marketsim
from marketsim.store.files import parquet_bytes
print(marketsim.COMPILED)
for overrides in (
    "llm.share=0.25 market.ticks=200",
    "baseline=fragile market.assets=2 market.credit.short_sales=true market.fees.maker_bp=-0.5 market.ticks=250",
    "market.mechanism=auction market.ticks=200 llm.share=0.1 llm.policy=original market.value.clustering=0.7",
    "baseline=ssw",
):
    run = marketsim.simulate(marketsim.load_config(*overrides.split(), "output.events=true"), 2**62 + 1)
    frames = (run.ticks, run.trades, run.agents, run.decisions, run.events)
    print(hashlib.sha256(b"".join(map(parquet_bytes, frames))).hexdigest(), run.outcomes)
"""


@pytest.mark.skipif(not marketsim.COMPILED, reason="the core is not compiled")
def test_compiled_and_uncompiled_give_the_same_bytes():
    compiled, source = (
        subprocess.check_output([sys.executable, "-c", DIGESTS], env=environment(MARKETSIM_UNCOMPILED=flag), text=True)
        for flag in "01"
    )
    assert compiled.replace("True", "False", 1) == source != compiled


def test_a_subclass_of_a_classical_trader_can_change_its_parameters(tmp_path):
    code = "from marketsim.traders import Fundamentalist\n\nclass Bold(Fundamentalist):\n    reach = 1.0\n"
    write(tmp_path, "conf/bold.py", code)
    types = "market: {ticks: 150}\npopulation: {types: {fundamentalist: {share: 0}, own: %s}}"
    runs = [
        marketsim.simulate(load(types % kind), 1).trades
        for kind in (
            "{_target_: bold.Bold, share: 0.25}",
            "{_target_: marketsim.traders.Fundamentalist, share: 0.25, reach: 1.0}",
            "{_target_: marketsim.traders.Fundamentalist, share: 0.25}",
        )
    ]
    assert [runs[0].equals(other) for other in runs[1:]] == [True, False]
