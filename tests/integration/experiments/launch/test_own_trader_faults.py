"""A trader of one's own that could not give a right result does not pass in silence."""

import pytest

import marketsim

from support import launching
from support.studies import load

DESIGN = """
market: {ticks: 120, warmup: 20}
population:
  types: {noise: {share: 0.4}, mine: {_target_: own.Mine, share: 0.1}}
"""


def own_trader(folder, attribute, statement, order="market_order(BUY, 1)"):
    code = f"""
        import random
        from marketsim import BUY, SELL, Trader, limit, market_order

        class Mine(Trader):
            {attribute}

            def decide(self, market):
                {statement}
                return [{order}]
        """
    launching.write(folder, "conf/design/own.py", code)
    return load(DESIGN)


@pytest.mark.parametrize(
    ("order", "reason"), [("limit(BUY, 1, 0.0)", "bad_price"), ("market_order(SELL, 10**6)", "insufficient_lots")]
)
def test_rejected_orders_are_flagged_with_the_reason(tmp_path, order, reason):
    with pytest.warns(UserWarning, match=f"orders of mine, mostly as {reason}"):
        run = marketsim.simulate(own_trader(tmp_path, "", "pass", order), 1)
    assert (run.manifest["rejected_types"], run.manifest["flags"]) == ({"mine": reason}, ["rejected"])
    mine = run.agents[run.agents["policy"] == "mine"]
    assert (mine["orders"] - mine["rejected_orders"]).between(0, 1).all()  # One may still be on its way.


@pytest.mark.parametrize(
    ("attribute", "statement"),
    [
        ("seen = []", "self.seen.append(market.mid)"),
        ("seen = 0", "Mine.seen += 1"),
        ("seen = random.Random(1)", "self.seen.random()"),
        ("class seen: count = 0", "self.seen.count += 1"),
        ("pass", "type(self).seen = True"),
    ],
)
def test_state_in_a_class_attribute_is_refused_every_time(tmp_path, attribute, statement):
    config = own_trader(tmp_path, attribute, statement)
    for _ in range(2):
        with pytest.raises(marketsim.InputError, match=r"own\.Mine changes its class attribute seen"):
            marketsim.simulate(config, 1)


@pytest.mark.parametrize(
    ("attribute", "statement"),
    [("seen: list[float] = []", "self.seen.append(1.0)"), ("seen = 0", "self.seen += 1"), ("SIZES = [1, 2]", "pass")],
)
def test_parameters_own_attributes_and_constants_give_one_result_for_a_seed(tmp_path, attribute, statement):
    config = own_trader(tmp_path, attribute, statement)
    launching.assert_same_frames(marketsim.simulate(config, 1), marketsim.simulate(config, 1))


@pytest.mark.slow
def test_the_summary_and_the_report_name_rejected_orders_and_a_lost_value(tmp_path):
    own_trader(tmp_path, "", "pass", "limit(BUY, 1, 0.0)")
    adrift = ["population.types.fundamentalist.activity=0", "shocks=[{kind: value, tick: 30, size: 0.5}]"]
    summary = launching.marketsim(tmp_path, "run", "+design=mine", "--config-dir", "conf", "name=s", *adrift)
    for text in (" ".join(summary.split()), (tmp_path / "results/runs/s/report.html").read_text()):
        assert "orders of mine, mostly as bad_price" in text
        assert "lost its value for good in 1 of the runs" in text
        assert "default seed 101" in text


def test_a_class_with_a_shipped_types_released_parameters_can_take_its_place(tmp_path):
    own_trader(tmp_path, "window_ticks: int = 1; threshold_bp: float = 1; order_lots: int = 1", "pass")
    for baseline in ("default", "fragile"):
        swapped = [f"population.types.{name}._target_=own.Mine" for name in ("trend", "leveraged")]
        config = marketsim.load_config(f"baseline={baseline}", *swapped, config_dir="conf")
        assert config.cells["default"].config.population.types["trend"].parameters["window_ticks"] == 10
