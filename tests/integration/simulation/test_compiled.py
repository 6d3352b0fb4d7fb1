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


def test_a_trader_may_use_numpy_numbers_and_copies_in_place_of_pythons_own(tmp_path):
    code = """
    import copy, pickle
    import numpy as np
    from marketsim import Trader, limit

    class Plain(Trader):
        whole, real, side, copied = int, staticmethod(lambda x: float(np.float32(x))), int, staticmethod(lambda x: x)

        def decide(self, market):
            ticks = self.whole(2 + self.copied(self.random).below(self.whole(5)))
            move = market.past_return(ticks) + sum(market.returns(ticks)) + market.mid - market.mids(ticks)[0]
            side, price = self.side(1 if move > 0 else -1), self.real(market.mid)
            lots = min(market.max_lots(side, price), 3)
            return [self.copied(limit(side, self.whole(lots), price, ticks))]

    class WithNumpy(Plain):
        whole, real, side = np.int8, np.float32, np.float64
        copied = staticmethod(lambda x: pickle.loads(pickle.dumps(copy.deepcopy(x))))
    """
    write(tmp_path, "conf/own.py", code)
    design = (
        "market: {ticks: 60, warmup: 0}\npopulation: {types: {noise: {share: 0.4}, own: {_target_: %s, share: 0.1}}}"
    )
    plain, with_numpy = (marketsim.simulate(load(design % kind), 1) for kind in ("own.Plain", "own.WithNumpy"))
    assert plain.trades.equals(with_numpy.trades)
    assert plain.trades["buyer"].isin(plain.agents.query("stratum == 'own'")["slot"]).any()


@pytest.mark.parametrize("returned", ["None", "()", "[None]"])
@pytest.mark.parametrize("llm", ["{}", "{share: 1, replace_makers: true, policy: original}"])
def test_a_trader_that_returns_no_list_of_intents_is_named_also_under_the_original_control(tmp_path, returned, llm):
    code = f"from marketsim import Trader\n\nclass Own(Trader):\n    def decide(self, _):\n        return {returned}\n"
    write(tmp_path, "conf/own.py", code)
    types = "{noise: {share: 0.4}, own: {_target_: own.Own, share: 0.1}}"
    with pytest.raises(TypeError, match=r"Own\.decide must return a list of intents, not"):
        marketsim.simulate(load(f"llm: {llm}\npopulation: {{types: {types}}}"), 1)


def test_the_accounts_of_one_slot_need_no_list():
    run = marketsim.simulate(load("market: {ticks: 20, warmup: 0}"), 1)
    assert run.accounts(run.agents["slot"][3]).equals(run.accounts([3]))
