"""A user's own trader, shock, outcome and provider."""

import shutil
import sys

import pytest

import marketsim
from marketsim.config.shocks import shock_of
from marketsim.experiments.planning.identity import cell_identity, outcomes_version
from marketsim.simulation.frames import frames_of
from marketsim.simulation.run import Simulation
from marketsim.user_folders import forget_modules

from support import launching
from support.orders import mock_answer
from support.paths import ROOT

EXAMPLES = ROOT / "examples" / "design"
FILES = {"trader": "breakout", "shock": "fire_sale", "provider": "scripted", "outcome": "large_trades"}
ALL_FOUR = """
    market: {ticks: 100, warmup: 20}
    outcomes: {large: {_target_: large_trades.share_of_volume}}
    llm: {share: 0.04}
    provider: {_target_: scripted.answer, model: scripted, prices: {input: 0, output: 0}}
    shocks: [{_target_: fire_sale.fund_dumps, tick: 50, duration: 5, size: 0.01}]
    population:
      types: {noise: {share: 0.4}, breakout: {_target_: breakout.Breakout, share: 0.1}}
"""


def forget():
    """What a new process would not know."""
    forget_modules()
    for module in FILES.values():
        sys.modules.pop(module, None)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "conf/design", ignore=shutil.ignore_patterns("__pycache__"))
    launching.design(tmp_path, ALL_FOUR)
    forget()
    yield tmp_path / "conf/design"
    forget()


def test_editing_a_file_outdates_the_runs_or_for_an_outcome_only_the_outcomes(folder):
    config = marketsim.load_config("+design=mine", config_dir="conf").cells["default"].config
    launching.write(folder, "helper.py", "LOTS = 1\n")
    edits = [(kind, module, "import helper\n") for kind, module in FILES.items()] + [("all", "helper", "LOTS = 2\n")]
    for kind, module, line in edits:
        identity, version = cell_identity(config), outcomes_version(config)
        with (folder / f"{module}.py").open("a") as file:
            file.write(line)
        forget()
        changed = (cell_identity(config) != identity, outcomes_version(config) != version)
        assert changed == (kind != "outcome", kind in ("outcome", "all")), kind


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("population.types.breakout._target_=scripted.answer", "must be a subclass of marketsim.Trader"),
        ("population.types.breakout.window_tick=3", "did you mean window_ticks"),
        ("outcomes.large.options.nope=1", "must be a function that takes 2 arguments"),
        ("provider._target_=missing.answer", "cannot be imported"),
    ],
)
def test_a_target_that_cannot_work_is_refused(folder, override, message):
    with pytest.raises(marketsim.InputError, match=message):
        marketsim.load_config("+design=mine", override, config_dir="conf")


@pytest.fixture(scope="module")
def small():
    return marketsim.load_config("market.ticks=40", "market.warmup=0", "llm.share=0.04").cells["default"].config


@pytest.fixture
def pulled(small, tmp_path):
    """Runs a shock of one statement in ticks 10 and 11. Returns the simulation, its frames and its requests."""
    sys.path.append(str(tmp_path))

    def run(statement):
        launching.write(tmp_path, "lever.py", f"seen = []\ndef pull(levers):\n    {statement}\n")
        shock = shock_of({"_target_": "lever.pull", "tick": 10, "duration": 2, "size": 7})
        simulation, asked = Simulation(small.model_copy(update={"shocks": (shock,)}), 1), []
        requests = simulation.advance()
        while requests:
            asked += requests
            requests = simulation.advance([mock_answer(request) for request in requests])
        return frames_of(simulation, with_events=True), asked

    return run


def test_a_shock_sees_its_settings_and_the_market(pulled):
    facts = "tick elapsed_ticks size duration mid supply_lots".split()  # noqa: SIM905
    frames, _ = pulled(f"seen.append([*(getattr(levers, fact) for fact in {facts}), levers.random.uniform()])")
    first, second = sys.modules["lever"].seen
    assert second[:-1] == pytest.approx([11, 1, 7, 2, frames.ticks["mid"][10], frames.agents["initial_lots"].sum()])
    assert first[-1] != second[-1]


@pytest.mark.parametrize(("lever", "role", "change"), [("sell", "seller", 12), ("buy", "buyer", -12)])
def test_an_outsider_trades_at_the_market(pulled, lever, role, change):
    frames, _ = pulled(f"levers.{lever}(6)")
    assert frames.trades[frames.trades[role] < 0].groupby("tick")["lots"].sum().to_dict() == {10: 6, 11: 6}
    assert frames.agents["final_lots"].sum() - frames.agents["initial_lots"].sum() == change


def test_every_trader_is_paid(pulled):
    events = pulled("levers.pay(2.5)")[0].events
    paid = events[(events["kind"] == "endow") & (events["tick"] == 10)]
    assert paid["cash"].tolist() == [250 * 10_000] * 100


def test_a_paused_type_stays_away_and_then_returns(pulled):
    frames, _ = pulled("levers.pause('noise', 10)")
    noise = frames.agents.loc[frames.agents["policy"] == "noise", "slot"]
    sent = frames.events[(frames.events["kind"] == "submit") & frames.events["slot"].isin(noise)]
    assert set(range(40)) - set(sent.loc[sent["lots"] > 0, "tick"]) == set(range(10, 21))


def test_announcements_reach_the_models_in_order_and_not_early(pulled):
    _, requests = pulled("[levers.announce(text) for text in ('First.', 'Second.') if not levers.elapsed_ticks]")
    told = {request.draw.tick: "10: First.\nNews at tick 10: Second." in request.user for request in requests}
    assert told == {tick: tick >= 10 for tick in range(0, 40, 5)}


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("levers.sell(0.5)", "whole"),
        ("levers.buy(10**30)", "to 1,000,000,000"),
        ("levers.pay(-5)", "not -5$"),
        ("levers.pay(float('nan'))", "payment must be"),
        ("levers.pause('nois', 1)", "did you mean noise"),
    ],
)
def test_a_lever_that_is_misused_says_why(pulled, statement, message):
    with pytest.raises(ValueError, match=message):
        pulled(statement)


@pytest.mark.slow
def test_an_edited_outcome_is_recomputed_from_the_frames_and_an_edited_trader_runs_again(folder, tmp_path):
    def launch():
        launching.marketsim(tmp_path, "run", "+design=mine", "--config-dir", "conf")
        study = launching.study(tmp_path, "mine")
        return study.run("default", 101).manifest["run_id"], study.outcomes["large"].item()

    def edit(module, old, new):
        (folder / module).write_text((folder / module).read_text().replace(old, new))

    run_id, share = launch()
    edit("large_trades.py", "return float(", "return 100 * float(")
    assert launch() == (run_id, pytest.approx(100 * share))
    assert share > 0
    edit("breakout.py", "order_lots: int = 10", "order_lots: int = 100")
    assert launch()[0] != run_id
    assert len(list(tmp_path.glob("results/outdated/mine/*/default/seed0101"))) == 1
