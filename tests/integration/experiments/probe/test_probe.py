import json
import re

import pytest

from marketsim.cli.commands import main
from marketsim.experiments.launch import in_process

from support.launching import design, write
from support.servers import KEYS, Act, ModelServer, decision


@pytest.fixture
def probe(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(["probe", *arguments])
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in arguments and not status else printed.out + printed.err

    return run


def numbers(seen, label):
    return [float(number) for number in re.findall(r"\d+\.\d+", re.search(rf"{label}.*", seen.user)[0])]


def trading(seen, lots):
    if "answer" in seen.fields:
        return Act('{"reason": "A guess.", "answer": 50}')
    order = {"action": "order", "side": "buy" if lots > 0 else "sell", "order_type": "market", "quantity": abs(lots)}
    return Act(decision(seen, **order) if lots else decision(seen, action="hold"))


def follows_value(seen):
    return trading(seen, round(1000 * (numbers(seen, "private signal")[0] / numbers(seen, "Midpoint")[0] - 1)))


def follows_trend(seen):
    first, *_, last = numbers(seen, "Recent midpoints")
    return trading(seen, round(500 * (last / first - 1)))


def test_it_tells_apart_servers_that_follow_value_follow_the_trend_and_always_hold(probe, tmp_path):
    scripts = {"value": follows_value, "trend": follows_trend, "hold": lambda seen: trading(seen, 0)}
    cells = "".join(f"  {name}: {{provider: {{model: {name}}}}}\n" for name in scripts)
    with ModelServer(lambda seen: scripts[seen.body["model"]](seen), models=tuple(scripts)) as server:
        head = f"provider: {{name: local, base_url: '{server.url()}'}}\nllm: {{share: 0.1}}\n"
        found = probe(*design(tmp_path, f"{head}cells:\n{cells}"), "--json")["subjects"]
    assert len(server.requests) == 3 * (2 * 45 + 5)
    assert [one["response"]["pattern"] for one in found] == ["follows value", "follows the trend", "always holds"]
    slopes = [slope["lots"] for one in found for slope in one["response"]["slopes"].values()]
    assert slopes == pytest.approx([10, 0, 0, 0, 5, 0, 0, 0, 0], abs=0.01)
    assert {name: one["pattern"] for name, one in found[0]["classical"].items()} == {
        "fundamentalist": "follows value",
        "trend": "follows the trend, rebalances",
        "contrarian": "fades the trend, rebalances",
        "noise": "rebalances",
        "market_maker": "rebalances",
        "leveraged": "follows the trend, rebalances",
    }
    assert [(one["topic"], one["expected"], one["right"]) for one in found[0]["questions"]] == [
        ("holding", 150, False),
        ("largest order", 50, True),
        ("limit order", 0, False),
        ("cash", 15_000 - 3 * 90, False),
        ("gain", 2 * (90 - 110), False),
    ]


def test_show_prints_what_is_then_sent_and_a_second_probe_buys_nothing(probe, tmp_path, monkeypatch):
    with ModelServer(follows_value) as server:
        arguments = [*server.overrides("openai"), "--small"]
        shown = probe(*arguments, "--show", "--json")["requests"]
        assert (list(tmp_path.iterdir()), server.requests) == ([], [])

        with monkeypatch.context() as keyed:
            keyed.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
            printed = probe(*arguments)
        (again,) = probe(*arguments, "--json")["subjects"]
    assert sorted(map(json.dumps, (one["body"] for one in shown))) == sorted(
        json.dumps({key: seen.body[key] for key in shown[0]["body"]}) for seen in server.requests
    )
    assert all(seen.body.keys() == shown[0]["body"].keys() for seen in server.requests)
    assert printed.startswith("Probe: 21 calls, 21 to buy. Estimate: 0.00")
    assert f"{server.bill_usd:.4f} USD was billed now" in printed
    assert (again["cost_usd"], again["billed_usd"]) == (pytest.approx(server.bill_usd), 0)


def test_a_bare_local_model_whose_answers_are_all_invalid_is_reported_with_causes(probe):
    def script(seen):
        return Act("I decline.", stop="refused") if seen.number % 2 else Act("{", stop="truncated")

    with ModelServer(script) as server:
        printed = probe(*server.overrides("local"))
    assert "Valid: 0 of 45." in printed
    assert sum(map(int, re.findall(r"(\d+) (?:refused|truncated)", printed))) == 45
    assert "too few valid answers" in printed
    assert "Comprehension: 0 of 5 right" in printed


def test_it_stops_at_the_ceiling(probe, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS["OPENAI_API_KEY"])
    with ModelServer(follows_value) as server:
        printed = probe(*server.overrides("openai"), "gateway.ceiling_usd=0.003", status=3)
    assert 0 < server.bill_usd <= 0.003
    assert "gateway.ceiling_usd" in printed


def test_the_mock_is_marked_and_asked_no_questions(probe):
    printed = probe("market.assets=2", "--small", "provider.malformed_share=0")
    assert re.search(r"mock +follows value", printed)
    assert "reads no text" in printed
    assert "no evidence about LLMs" in printed


def test_a_laboratory_market_is_shown_in_the_packs_units_and_asked_for_its_value(probe):
    printed = probe("baseline=ssw", "prompt=rescaled", "provider=anthropic", "--show")
    assert printed.count("--- user: mispricing") == 45
    assert "period 3 of 15.\n\nMidpoint: 7800.00" in printed
    assert "--- user: question on dividends to come" in printed


def test_cells_that_would_send_the_same_are_probed_once(probe, tmp_path):
    cells = "cells: {control: {}, low: {llm: {share: 0.1}}, high: {llm: {share: 0.5}}, "
    cells += "personas: {llm: {share: 0.1}, prompt: personas_mixed}}"
    found = probe(*design(tmp_path, cells), "--small", "--json")["subjects"]
    assert [one["cell"] for one in found] == ["low", *["personas"] * 4]


def test_without_a_model_there_is_nothing_to_probe(probe):
    assert "nothing to probe" in probe("llm.share=0.1", "llm.policy=original", status=2)


def takes_the_first_side_listed(seen):
    return trading(seen, 10 if '"side": "buy", "sell"' in seen.system else -10)


@pytest.mark.parametrize(
    ("script", "by_listing", "by_mispricing"),
    [(takes_the_first_side_listed, (-20, 1, 0), (0, 1, 1)), (follows_value, (0, 0.5, 0.5), (60, 0, 1))],
)
def test_position_bias_stands_beside_the_response_to_mispricing(probe, script, by_listing, by_mispricing):
    with ModelServer(script) as server:
        (found,) = probe(*server.overrides("local"), "--small", "--json")["subjects"]
        printed = probe(*server.overrides("local"), "--small")
    shifts = [found["position_bias"][name] for name in ("sell_first", "mispricing")]
    assert [(one["lots"], one["buy_share_before"], one["buy_share_after"]) for one in shifts] == [
        by_listing,
        by_mispricing,
    ]
    assert re.search(rf"sell is listed before buy +8 +{re.escape(f'{by_listing[0]:+.2f}')}", printed)


def test_a_pack_that_does_not_name_the_sides_is_reported_as_untested(probe, tmp_path):
    write(tmp_path, "conf/prompt/fixed.yaml", "defaults: [default, _self_]\nparts: {answer: Buy or sell.}\n")
    with ModelServer(follows_value) as server:
        printed = probe(*server.overrides("local"), "prompt=fixed", "--config-dir", "conf", "--small")
    assert "Position bias is untested: the prompt fixed does not use rules.sides." in printed
    assert len(server.requests) == 8 + 5


def test_a_slow_probe_shows_its_progress(probe, monkeypatch):
    monkeypatch.setattr(in_process, "PROGRESS_EVERY_S", 0.01)
    with ModelServer(lambda seen: Act(delay_s=0.05)) as server:
        assert re.search(r"^\d+/21 calls$", probe(*server.overrides("local"), "--small"), re.MULTILINE)
