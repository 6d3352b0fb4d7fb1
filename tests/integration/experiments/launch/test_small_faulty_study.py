"""A study of twelve calls says what went wrong, although it is too small for the gateway to stop it."""

import pytest

import marketsim as api
from marketsim.cli.commands import main

from support.launching import design, marketsim, study
from support.report_page import Page
from support.servers import Act, ModelServer

pytestmark = pytest.mark.slow
CELLS = """
market: {ticks: 100, warmup: 40}
llm: {share: 0.03}
cells:
  control: {}
  free: {provider: {constrained: false}}
  thinker: {provider: {model: thinker}}
  taught: {prompt: small_model}
hypotheses:
  constraint: {outcome: tracking_error, weights: {free: 1, control: -1}}
  thinking: {outcome: tracking_error, weights: {thinker: 1, control: -1}}
  teaching: {outcome: tracking_error, weights: {taught: 1, control: -1}}
"""


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    def script(seen):
        if seen.number == 3:
            return Act(status=500)
        return Act("<think>Let me see", stop="truncated") if seen.body["model"] == "thinker" else Act()

    folder = tmp_path_factory.mktemp("faulty")
    with ModelServer(script, models=("tiny", "thinker")) as server:
        priced = "provider.prices={input:0.1,output:0.5}"
        output = marketsim(folder, "run", *design(folder, CELLS), *server.overrides("local"), priced, "name=mine")
    return folder, output, server


def test_the_summary_and_the_report_name_the_cause_the_cure_and_the_way_to_ask_again(launched):
    folder, output, _ = launched
    (flag,) = [flag for flag in study(folder, "mine").flags if "valid" in flag]
    assert flag.startswith("Only 0 of 12 answers of thinker are valid; 12 were truncated (cut off by the output cap ")
    assert "while thinking; raise provider.max_output_tokens from 400" in flag
    assert "llm.replicate=1" in flag
    assert flag in output
    assert flag in Page(study(folder, "mine").path / "report.html").parts["page"]


def test_a_contrast_of_a_constrained_and_an_unconstrained_cell_is_flagged(launched):
    folder, output, _ = launched
    mine, flag = study(folder, "mine"), "compares constrained answers (control) with unconstrained ones"
    flagged = mine.effects["flags"].str.contains(flag, regex=False, na=False)
    assert flagged.tolist() == (mine.effects["cell"] == "free").tolist()
    assert flag in output
    assert flag in Page(mine.path / "report.html").parts["hypotheses"]
    assert api.effect(mine.outcomes, "trades", {"free": 1, "control": -1})["flags"].split("; ")[0] == flag


def test_a_pack_that_teaches_the_rule_is_called_a_demonstration(launched):
    mine = study(launched[0], "mine")
    assert "This is a demonstration: the prompt small_model teaches" in Page(mine.path / "report.html").parts["page"]
    flagged = mine.effects["flags"].str.contains("demonstration", na=False)
    assert flagged.tolist() == (mine.effects["cell"] == "taught").tolist()


def test_what_was_possibly_billed_is_shown_apart(launched, monkeypatch, capsys):
    folder, output, server = launched
    assert f"spent {server.bill_usd:.4f} USD.\nA further 0.00" in output
    assert "USD was possibly billed" in output
    monkeypatch.chdir(folder)
    with pytest.raises(SystemExit):
        main(["cache", "stats"])
    assert "was only possibly billed" in capsys.readouterr().out
