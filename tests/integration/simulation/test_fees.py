"""A transaction tax is a treatment: the traders respond to it."""

import pytest

import marketsim

from support.market import config_with


def means(taker_bp, maker_bp, *overrides):
    config = config_with(f"market.fees.taker_bp={taker_bp}", f"market.fees.maker_bp={maker_bp}", *overrides)
    runs = [marketsim.simulate(config, seed) for seed in range(2001, 2006)]
    return runs, {name: sum(run.outcomes[name] or 0 for run in runs) / len(runs) for name in runs[0].outcomes}


@pytest.mark.parametrize("fee_bp", [50, 500])
def test_makers_quote_wide_enough_to_cover_the_fee_and_lose_little(fee_bp):
    runs, taxed = means(fee_bp, fee_bp, "output.events=true")
    makers = runs[0].agents.query("policy == 'market_maker'")["slot"]
    quotes = runs[0].events.query("kind == 'submit' and side != 0 and slot in @makers")
    prices = quotes.pivot(index=["tick", "slot"], columns="side", values="price").dropna()
    assert len(makers) == 5
    assert (prices[-1] * (1 - fee_bp / 1e4) > prices[1] * (1 + fee_bp / 1e4)).all()
    assert taxed["quoted_spread_bp"] > 1.5 * fee_bp
    assert taxed["excess_return_market_maker"] > -0.01


@pytest.mark.parametrize("mechanism", ["continuous", "auction"])
def test_every_type_trades_less_as_the_fee_rises(mechanism):
    volumes = []
    for fee_bp in (0, 50, 500):
        runs, _ = means(fee_bp, fee_bp, f"market.mechanism={mechanism}")
        volumes.append(sum(run.agents.groupby("policy")["volume"].sum() for run in runs))
    assert (volumes[0] > volumes[1]).all()
    assert (volumes[1] > volumes[2]).all()


def test_the_value_rule_holds_when_the_fee_would_take_its_gain():
    def order_share(fee_bp):
        runs, _ = means(fee_bp, fee_bp, "llm.share=0.25", "llm.policy=value_rule")
        decisions = runs[0].decisions
        gap = decisions["private_gap"] / 2 + decisions["public_gap"] / 4 + decisions["news_gap"] / 4
        assert (gap[decisions["action"] == "order"].abs() > fee_bp / 1e4).all()
        return (decisions["action"] == "order").mean()

    assert order_share(0) > 2 * order_share(50) > 0
