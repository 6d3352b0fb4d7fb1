"""Whole runs of the shipped baselines, without shocks unless a test needs one."""

import pandas as pd
import pytest

import marketsim
from marketsim.exchange.audit import exchange_state
from marketsim.replayer import rebuild
from marketsim.simulation.run import Simulation

from support.market import REQUIRED, assert_log_rebuilds, config_with, fresh_runs, log_of

FRAGILE = "baseline=fragile"
AUCTION = "market.mechanism=auction"
SHORT_SALES = "market.credit.short_sales=true"
SELLOFF = "shocks=[{kind: selloff, tick: 300, size: 0.15, duration: 30}]"
COLLAPSE = "shocks=[{kind: value, tick: 300, size: -0.6}]"
RECKLESS = ("population.types.leveraged.leverage=20", "market.credit.grace_ticks=30", "market.credit.bank_equity=0")


@pytest.mark.parametrize("outcome", REQUIRED)
def test_the_default_baseline_is_in_range_on_fresh_seeds(outcome):
    low, high = REQUIRED[outcome]
    mean = fresh_runs().outcomes[outcome].mean(skipna=False)
    assert low is None or mean > low
    assert high is None or mean < high


def test_the_calibration_design_aims_at_the_same_ranges():
    targets = config_with("+design=calibration").targets
    assert {name: (target.low, target.high) for name, target in targets.items()} == REQUIRED


def test_margin_calls_crashes_and_halts_come_out_of_trading_only_in_the_fragile_market():
    distress = ["margin_calls", "crashes", "halts"]
    calm, fragile = fresh_runs(), fresh_runs(FRAGILE)
    assert fragile.ticks["value"].equals(calm.ticks["value"])
    assert calm.outcomes[distress].sum().tolist() == [0, 0, 0]
    assert (fragile.outcomes[distress].sum() > 0).all()
    assert (fragile.outcomes["margin_calls"] > 0).mean() > 0.5


def test_a_selloff_crashes_the_fragile_market_and_forced_sales_deepen_the_fall():
    """With a bank that calls but never sells, the same seeds are the same markets until its first sale."""
    selling, patient = fresh_runs(FRAGILE, SELLOFF), fresh_runs(FRAGILE, SELLOFF, "market.credit.grace_ticks=600")
    for seed, first_call in selling.ticks["margin_calls"].gt(0).idxmax().items():
        assert selling.ticks["mid"][seed].loc[:first_call].equals(patient.ticks["mid"][seed].loc[:first_call])
    deeper = selling.outcomes["max_drawdown"] - patient.outcomes["max_drawdown"]
    assert deeper.mean(skipna=False) > 3 * deeper.sem()
    assert (selling.outcomes["crashes"] > 0).mean() >= 1 / 3
    assert not selling.outcomes["lost_value"].any()


def test_an_opening_loan_is_a_debt_that_the_cap_limits_and_that_holding_also_pays_for():
    idle = marketsim.simulate(config_with(FRAGILE, "population.activity=0"), 1).agents.query("policy == 'leveraged'")
    leverage = 100 * idle["initial_lots"] / idle["initial_wealth"]
    assert (leverage.min(), leverage.max()) == pytest.approx((1 + 3 * 0.9 * 0.525, 4), rel=1e-5)
    assert idle["final_wealth"].to_numpy() == pytest.approx(idle["holding_wealth"].to_numpy(), rel=1e-4)


def test_margin_calls_come_in_cascades():
    calls = fresh_runs(FRAGILE).ticks["margin_calls"]
    after_a_call = (calls.shift().rolling(5).sum() > 0).to_numpy()
    assert calls.to_numpy()[after_a_call].mean() > 5 * calls.to_numpy()[~after_a_call].mean()


@pytest.mark.parametrize(
    ("overrides", "exercised"),
    [
        pytest.param((), {"trade", "expire", "dividend", "interest"}, id="default"),
        pytest.param((FRAGILE, SELLOFF), {"liquidate", "loan_interest", "halt", "resume", "auction"}, id="fragile"),
        pytest.param((AUCTION,), {"auction", "trade"}, id="auction"),
        pytest.param(("baseline=constant_value",), {"trade", "dividend", "interest"}, id="laboratory"),
        pytest.param((SHORT_SALES, "market.fees.maker_bp=-0.5"), {"borrow_fee"}, id="short sales"),
        pytest.param(("market.assets=3", "llm.share=0.25", "llm.policy=value_rule"), {"trade"}, id="several assets"),
        pytest.param((FRAGILE, COLLAPSE, *RECKLESS), {"bankrupt", "bail_in"}, id="bank failure"),
        pytest.param(
            (FRAGILE, COLLAPSE, AUCTION, SHORT_SALES, "market.assets=2"), {"liquidate", "halt"}, id="all at once"
        ),
    ],
)
def test_the_log_alone_rebuilds_every_balance_and_resting_order(overrides, exercised):
    (cell,) = config_with(*overrides).cells.values()
    simulation = Simulation(cell.config, 2004)
    assert simulation.advance() == []
    log = log_of(simulation.exchange)
    assert exercised <= set(log["kind"])
    assert {order.asset for order in exchange_state(simulation.exchange).orders} == set(
        range(cell.config.market.assets)
    )
    assert_log_rebuilds(simulation.exchange)


def test_the_log_of_a_run_with_llm_traders_in_two_assets_rebuilds_its_agents_table():
    config = config_with("market.assets=2", "market.ticks=200", "llm.share=0.25", "provider=mock", "output.events=true")
    run = marketsim.simulate(config, 2001)
    replaced = run.agents.loc[run.agents["policy"] == "llm", "slot"]
    assert set(run.trades.loc[run.trades["buyer"].isin(replaced), "asset"]) == {0, 1}
    traders = [balance for balance in rebuild(run.events, 10_000).balances if balance.slot >= 0]
    assert [sum(balance.lots) for balance in traders] == run.agents["final_lots"].tolist()
    assert [balance.cash / 1e6 for balance in traders] == run.agents["final_cash"].tolist()


def test_a_run_in_which_nobody_trades_is_flagged_and_has_a_midpoint():
    run = marketsim.simulate(config_with("population.activity=0"), 1)
    assert run.ticks["mid"].tolist() == [100] * 600
    assert (run.outcomes["no_trades"], run.outcomes["trades"]) == (True, 0)
    from_trades = ["effective_spread_bp", "impact_bp_per_100", "rad", "rd"]
    assert {name: run.outcomes[name] for name in from_trades} == dict.fromkeys(from_trades)


def test_a_runs_frames_can_be_edited_without_changing_the_next_runs():
    config = marketsim.load_config("market.ticks=120")
    first = marketsim.simulate(config, 1)
    frames = [first.ticks, first.trades, first.agents]
    before = [frame.copy().set_axis(list(frame), axis=1) for frame in frames]
    for frame in frames:
        frame.iloc[0] = frame.iloc[-1]
        frame.columns.name = "renamed"
    second = marketsim.simulate(config, 1)
    for frame, expected in zip([second.ticks, second.trades, second.agents], before, strict=True):
        pd.testing.assert_frame_equal(frame, expected)
